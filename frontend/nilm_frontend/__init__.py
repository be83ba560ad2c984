"""Templates, styles, scripts, Plotly figures and exports. All take plain data."""
