"""Proposing a file's channels, rate, scales and polarity, with the reasons and the open questions."""

import numpy as np

from nilm_models.cycles import Array, Units
from nilm_models.errors import InputError
from nilm_models.event_checks import MIN_SAMPLES_PER_CYCLE
from nilm_models.recordings import channels
from nilm_models.recordings.channels import MAINS_VOLTS, Survey
from nilm_models.recordings.mains import HIGHEST_HZ, LOWEST_HZ
from nilm_models.recordings.reading import Proposal, Question, Reading, Wiring
from nilm_models.recordings.signal import AMPS, VOLTS, Signal

EXCERPTS = 6
EXCERPT_SECONDS = 0.1
MAX_SAMPLE_RATE = 20e6
TIME_UNITS = {"milliseconds": 1e3, "microseconds": 1e6, "nanoseconds": 1e9}


def propose(signal: Signal, reading: Reading) -> Proposal:
    """Fill in what ``reading`` leaves open."""
    _check_channels(signal, reading)
    rate = reading.sample_rate or signal.sample_rate
    reasons = [signal.rate_source] if rate and not reading.sample_rate else []
    if rate is None:
        return _without_rate(signal, reading)
    if problem := _unfit(signal, rate):
        return _in_other_time_units(signal, reading) or Proposal(reasons=reasons, problem=problem)
    excerpts = signal.excerpts(round(EXCERPT_SECONDS * rate), EXCERPTS)
    periods = rate / HIGHEST_HZ, rate / LOWEST_HZ
    # A probe behind the switch has a voltage only while the appliance is on.
    found = channels.survey(excerpts, periods, reading.voltage) or channels.survey(
        excerpts[[channels.loudest(excerpts)]], periods, reading.voltage
    )
    if found is None:
        which = "The voltage channel is not" if reading.voltage else "It has no mains voltage: no channel is"
        problem = f"{which} a sine of 50 or 60 Hz at {rate:,.10g} samples a second."
        return Proposal(reasons=reasons, problem=f"{problem} Check the channels and the sample rate.")
    proposal = Proposal(reasons=reasons)
    voltage, current = _channels(signal, found, reading, proposal)
    if proposal.problem is None:
        voltage_gain, current_gain, units = _scales(signal, found, reading, voltage[0], current[0], proposal)
        signs, auto = _polarity(found, reading, voltage, current)
        period = channels.voltage_period(found, voltage[0])
        proposal.wiring = Wiring(
            voltage=voltage,
            current=current,
            sample_rate=rate,
            mains_frequency=rate / period,
            voltage_gain=voltage_gain,
            current_gains=(current_gain * signs).tolist(),
            units=units,
            auto_polarity=auto,
            delay=round((reading.current_lead or 0) / 360 * period),
        )
    return proposal


def _check_channels(signal: Signal, reading: Reading) -> None:
    for field, chosen in (("voltage", reading.voltage), ("current", reading.current)):
        if chosen and max(chosen) >= len(signal.names):
            raise InputError(f"It has no channel {max(chosen)}, only 0 to {len(signal.names) - 1}.", field)
    if set(reading.voltage or ()) & set(reading.current or ()):
        raise InputError("A channel cannot be both voltage and current.", "current")


def _unfit(signal: Signal, rate: float | None) -> str | None:
    if len(signal.names) == 1:
        return "It has one channel, so no voltage channel beside a current. Both are needed."
    if rate and signal.samples < 0.99 * rate / HIGHEST_HZ:
        return f"It lasts {1000 * signal.samples / rate:.3g} ms, which is less than one mains cycle."
    if rate and not MIN_SAMPLES_PER_CYCLE * 50 <= rate <= MAX_SAMPLE_RATE:
        return (
            f"Its rate is {rate:,.10g} samples a second; mains waveforms need {MIN_SAMPLES_PER_CYCLE} samples a "
            f"cycle to {MAX_SAMPLE_RATE / 1e6:g} MHz. If its times are not in seconds, give the rate (--rate)."
        )
    return None


def _in_other_time_units(signal: Signal, reading: Reading) -> Proposal | None:
    """Times without a unit may be no seconds. At most one unit makes a sine 50 or 60 Hz."""
    if signal.sample_rate and not reading.sample_rate and signal.sample_rate < MIN_SAMPLES_PER_CYCLE * 50:
        for unit, factor in TIME_UNITS.items():
            proposal = propose(
                signal, reading.model_copy(update={"sample_rate": signal.sample_rate * factor})
            )
            if proposal.wiring:
                proposal.reasons.insert(
                    0, f"The times are taken as {unit}, since only then is there a mains sine."
                )
                return proposal
    return None


def _without_rate(signal: Signal, reading: Reading) -> Proposal:
    text = f"{signal.rate_source} Give the sample rate in hertz (--rate)."
    problem = _unfit(signal, None)
    excerpts = signal.excerpts(20_000, 1)
    if not problem and (found := channels.survey(excerpts, (MIN_SAMPLES_PER_CYCLE, np.inf), reading.voltage)):
        low, high = (float(f"{found.period * hertz:.3g}") for hertz in (50, 60))
        text += f" Its cycles suggest about {low:,g} if the mains is 50 Hz, or {high:,g} if it is 60 Hz."
    return Proposal(problem=problem, questions=[Question(field="sample_rate", text=text, required=True)])


def _channels(
    signal: Signal, found: Survey, reading: Reading, proposal: Proposal
) -> tuple[list[int], list[int]]:
    def listed(chosen: list[int]) -> str:
        return ", ".join(repr(signal.names[channel][:60]) for channel in chosen)

    if not (voltage := reading.voltage):
        voltage, reason, sure = channels.choose_voltage(signal, found, reading)
        proposal.reasons.append(f"The voltage is {listed(voltage)}, {reason}.")
        if not sure:
            text = f"More than one channel is a steady sine. Is {listed(voltage)} the voltage (--voltage-channel)?"
            proposal.questions.append(Question(field="voltage", text=text))
    if not (current := reading.current):
        current, sure = channels.choose_current(signal, found, voltage)
        proposal.reasons.append(f"The current is {listed(current)}.")
        if not sure:
            text = (
                f"Other channels follow the mains too. Is {listed(current)} the current (--current-channel)?"
            )
            proposal.questions.append(Question(field="current", text=text))
    if len(voltage) > 1 and not (reading.voltage and reading.current):
        voltage, current = channels.paired_by_name(signal, voltage, current)
    if len(voltage) == 1:
        voltage = voltage * len(current)
    if not current or len(voltage) != len(current) or set(voltage) & set(current):
        proposal.problem = "Each phase needs one channel of voltage and one of current."
    return voltage, current


def _scales(
    signal: Signal, found: Survey, reading: Reading, voltage: int, current: int, proposal: Proposal
) -> tuple[float, float, Units]:
    def is_mains(gain: float) -> bool:
        return bool(MAINS_VOLTS[0] < found.level[voltage] * abs(gain) < MAINS_VOLTS[1])

    voltage_unit, current_unit = (signal.units[channel].casefold() for channel in (voltage, current))
    volts, amps = reading.voltage_scale, reading.current_scale
    if (full := signal.full_scale) and (volts or amps):
        if (of_full := reading.scales_of_full) is None:
            of_full = bool(volts and is_mains(volts / full))
            proposal.reasons.append(
                f"The scales are taken to be for {'samples of ±1' if of_full else 'ADC counts'}."
            )
        if of_full:
            volts, amps = volts and volts / full, amps and amps / full
    amps = amps or AMPS.get(current_unit)
    in_counts = [found.in_counts(channel) for channel in (voltage, current)]
    if not volts and is_mains(gain := VOLTS.get(voltage_unit, 1.0)) and (voltage_unit or not all(in_counts)):
        volts = gain
        if not amps and not current_unit and not in_counts[1]:
            amps = 1.0
            proposal.reasons.append("The voltage is at mains level, so the current is taken to be in amps.")
    if volts and not is_mains(volts):
        text = f"The voltage comes to {found.level[voltage] * abs(volts):.4g} V RMS. Is its scale right?"
        proposal.questions.append(Question(field="voltage_scale", text=text))
    if volts and amps:
        return volts, amps, "si"
    field = "current_scale" if volts else "voltage_scale"
    text = "The values are uncalibrated. For volts and amps, give --voltage-scale and --current-scale."
    proposal.questions.append(Question(field=field, text=text))
    return volts or 1.0, amps or 1.0, "uncalibrated"


def _polarity(found: Survey, reading: Reading, voltage: list[int], current: list[int]) -> tuple[Array, bool]:
    """A sign for each phase, and whether physics chose it. A negative scale states the polarity."""
    if reading.polarity != "auto" or min(reading.current_scale or 1, reading.voltage_scale or 1) < 0:
        return np.full(len(current), -1 if reading.polarity == "reversed" else 1), False
    return drawing_signs((found.phasors[:, voltage] * found.phasors[:, current].conj()).real.T), True


def drawing_signs(power: Array) -> Array:
    """For each phase (phases × moments), the sign that makes appliances draw power."""
    return np.where(power.sum(axis=1) < 0, -1, 1)
