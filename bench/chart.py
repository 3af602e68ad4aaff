"""Draws time against size as an SVG chart with logarithmic axes."""

import math

COLOURS = ["#7b42bc", "#b8860b", "#0a7d4f"]
LEFT, RIGHT, TOP, BOTTOM = 70, 600, 40, 330
SIZES = [100, 1_000, 10_000, 100_000]
TIMES = {0.001: "1 ms", 0.01: "10 ms", 0.1: "0.1 s", 1.0: "1 s", 10.0: "10 s", 100.0: "100 s"}


def place(size: float, seconds: float) -> tuple[float, float]:
    across = math.log10(size / SIZES[0]) / math.log10(SIZES[-1] / SIZES[0])
    up = math.log10(seconds / min(TIMES)) / math.log10(max(TIMES) / min(TIMES))
    return round(LEFT + across * (RIGHT - LEFT), 1), round(BOTTOM - up * (BOTTOM - TOP), 1)


def chart(title: str, series: dict[str, list[tuple[int, float]]]) -> str:
    parts = ['<rect width="680" height="380" fill="white"/>', f'<text x="{LEFT}" y="22" font-weight="bold">{title}</text>']
    for seconds, label in TIMES.items():
        _, y = place(SIZES[0], seconds)
        parts.append(f'<path d="M{LEFT} {y}H{RIGHT}" stroke="#ddd"/>')
        parts.append(f'<text x="{LEFT - 8}" y="{y + 4}" text-anchor="end">{label}</text>')
    for size in SIZES:
        x, _ = place(size, min(TIMES))
        parts.append(f'<path d="M{x} {TOP}V{BOTTOM}" stroke="#ddd"/>')
        parts.append(f'<text x="{x}" y="{BOTTOM + 18}" text-anchor="middle">{size:,}</text>')
    parts.append(f'<text x="{(LEFT + RIGHT) / 2}" y="{BOTTOM + 40}" text-anchor="middle">Resource instances</text>')
    for row, ((name, samples), colour) in enumerate(zip(series.items(), COLOURS, strict=True)):
        points = [place(size, seconds) for size, seconds in samples]
        line = " ".join(f"{x},{y}" for x, y in points)
        parts.append(f'<polyline points="{line}" fill="none" stroke="{colour}" stroke-width="2"/>')
        parts += [f'<circle cx="{x}" cy="{y}" r="3" fill="{colour}"/>' for x, y in points]
        parts.append(f'<text x="{RIGHT + 10}" y="{TOP + 14 + 18 * row}" fill="{colour}">{name}</text>')
    opening = '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 680 380" font-family="sans-serif" font-size="13">'
    return "\n".join([opening, *parts, "</svg>\n"])
