import pytest
from hypothesis import given
from hypothesis import strategies as st

from nilm_models.text import as_text

WESTERN = ["Heater", "Kühlschrank", "Réfrigérateur", "Lâmpada", "Føner", "Größe", "Niño", "€", "µA", "°C"]
OTHERS = ["冰箱", "Чайник", "Pračka", "Żelazko", "ψυγείο", "🔌"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@given(data=st.data(), repeats=st.sampled_from([1, 40]))
def test_a_sheet_reads_as_it_was_typed_however_short_it_is(encoding, data, repeats):
    names = WESTERN if encoding == "cp1252" else WESTERN + OTHERS
    labels = data.draw(st.lists(st.sampled_from(names), min_size=1, max_size=4))
    sheet = "file,label\r\n" + "".join(f"{k}.csv,{label}\r\n" for k, label in enumerate(labels * repeats))
    assert str(as_text(sheet.encode(encoding))) == sheet
