"""The picture that explains the experiment: context size, call by call."""

from collections.abc import Mapping, Sequence
from xml.etree import ElementTree

from bookcrew.experiment.arms import Arm

COLOURS = {"Single agent": "#c2410c", "Workers": "#0d9488", "Manager": "#2563eb"}
_WIDTH, _HEIGHT = 720, 320


def context_sizes(arms: Mapping[str, Arm]) -> dict[str, Sequence[int]]:
    crew = arms["orchestration"]
    single = (
        [call.input_tokens for call in arms["single_agent"].calls if call.completed] if "single_agent" in arms else []
    )
    workers = [call.input_tokens for call in crew.calls if call.completed and call.agent != "Manager"]
    sizes = zip(COLOURS, (single, workers, crew.trace.sizes if crew.trace else []), strict=True)
    return {name: series for name, series in sizes if series}


def context_chart(sizes: Mapping[str, Sequence[int]]) -> str:
    """SVG that holds only figures and our own words, so a page may take it as it is."""
    import leather

    theme = leather.theme
    theme.background_color, theme.tick_color, theme.zero_color = "#fff", "#e7e5e4", "#a8a29e"
    theme.label_color = theme.axis_title_color = "#57534e"
    theme.tick_font_family = theme.axis_title_font_family = theme.legend_font_family = "system-ui, sans-serif"
    theme.legend_font_char_width, theme.margin = 9, 0.02
    chart = leather.Chart()
    chart.add_x_axis(name="Call", tick_formatter=lambda value, *_: f"{value:.0f}" if value == int(value) else "")
    chart.add_y_axis(name="Tokens in context", tick_formatter=lambda value, *_: f"{value:,.0f}")
    for name, series in sizes.items():
        chart.add_line(list(enumerate(series, 1)), name=name, stroke_color=COLOURS[name], width=2.5)
    drawing = chart.to_svg_group(_WIDTH, _HEIGHT) if sizes else ElementTree.Element("g")
    frame = f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {_WIDTH} {_HEIGHT}" role="img">'
    return frame + ElementTree.tostring(drawing, "unicode") + "</svg>"
