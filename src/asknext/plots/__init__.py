"""Each picture is described once. `axes` draws a description with Matplotlib, and `report.charts` as SVG."""
