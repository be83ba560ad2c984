"""A file's channels, before anything is made of them."""

from nilm_frontend.figures.parts import COLOURS, Json, axis, figure, text

SHOWN_CHANNELS = 8
ROW_PIXELS = 105
OTHER, VOLTAGE, CURRENT = COLOURS[6], COLOURS[1], COLOURS[0]


def channels(probe: Json) -> Json:
    """One row a channel, in the file's own values, named by what it is taken to be."""
    wiring, rate = probe["proposal"]["wiring"] or {}, probe["sample_rate"]
    roles = dict.fromkeys(wiring.get("voltage", []), "voltage") | dict.fromkeys(
        wiring.get("current", []), "current"
    )
    shown = sorted(sorted(range(len(probe["channels"])), key=lambda k: k not in roles)[:SHOWN_CHANNELS])
    traces, axes, titles = [], {}, []
    for row, number in enumerate(shown):
        channel, role = probe["channels"][number], roles.get(number)
        line = {"color": {"voltage": VOLTAGE, "current": CURRENT, None: OTHER}[role], "width": 1.5}
        step = probe["preview_step"] * (1000 / rate if rate else 1)
        traces.append(
            {"y": channel["preview"], "dx": step, "yaxis": f"y{row + 1}", "line": line, "hoverinfo": "x+y"}
        )
        top, height = 1 - row / len(shown), 1 / len(shown)
        axes[f"yaxis{row + 1}"] = axis(
            domain=[max(0, top - height), top - 0.22 * height], nticks=4, zeroline=False
        )
        title = text(channel["name"][:40]) + (f": <b>{role}</b>" if role else "")
        place = {"xref": "paper", "yref": "paper", "x": 0, "y": top, "xanchor": "left", "yanchor": "top"}
        titles.append({"text": title, "showarrow": False, **place})
    time = axis("Milliseconds" if rate else "Samples", anchor=f"y{len(shown)}", zeroline=False)
    return figure(traces, 60 + ROW_PIXELS * len(shown), xaxis=time, annotations=titles, **axes)
