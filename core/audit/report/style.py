"""The report's style sheet."""

STYLE = """
:root { color-scheme: light dark; --ink: #1c2128; --soft: #59636e; --page: #f6f7f9; --card: #fff;
  --line: #d8dde3; --alarm: #b4530a; --calm: #6741cf; }
@media (prefers-color-scheme: dark) { :root { --ink: #e6e9ed; --soft: #9aa4af; --page: #15181c;
  --card: #1f2329; --line: #363c45; --alarm: #f5a742; --calm: #a78bfa; } }
body { font: 16px/1.5 system-ui, sans-serif; color: var(--ink); background: var(--page);
  max-width: 1100px; margin: 0 auto; padding: 32px 20px; overflow-wrap: anywhere; }
h1 { font-size: 2rem; line-height: 1.2; margin: .2em 0 .4em; }
h2 { font-size: 1.25rem; margin: 1.8em 0 .5em; }
h3 { font-size: 1rem; margin: 0; }
p { margin: .4em 0; }
.soft, figcaption { color: var(--soft); }
.alarm { color: var(--alarm); } .calm { color: var(--calm); }
.tiles { display: flex; flex-wrap: wrap; gap: 12px; margin: 20px 0; }
.tiles div, article, table { background: var(--card); border: 1px solid var(--line);
  border-radius: 10px; }
.tiles div { flex: 1 1 180px; padding: 12px 16px; }
.tiles b { display: block; font-size: 1.7rem; }
article { padding: 14px 16px; margin: 14px 0; break-inside: avoid; }
.case { display: flex; flex-wrap: wrap; gap: 12px 20px; margin-top: 8px; }
.case > div { flex: 1 1 300px; min-width: 0; }
.case > div:first-child { flex: 1 1 480px; }
.pair, .trio { display: grid; gap: 8px; }
.pair { grid-template-columns: 1fr 1fr; }
.trio { grid-template-columns: repeat(3, 1fr); margin-bottom: 8px; }
figure { margin: 0; position: relative; min-width: 0; }
figcaption { font-size: .8rem; line-height: 1.3; }
figcaption b { display: block; }
img { display: block; width: 100%; border-radius: 6px; margin-bottom: 3px; }
.pair img { max-height: 340px; object-fit: contain; }
.trio img + img { position: absolute; top: 4px; right: 4px; width: 30%; aspect-ratio: 1;
  outline: 2px solid #fff; border-radius: 3px; }
.scale { height: 8px; border-radius: 4px; margin: 4px 0 2px; }
.ends { display: flex; justify-content: space-between; gap: 8px; }
table { border-spacing: 0; width: 100%; margin: 10px 0; }
th, td { text-align: left; vertical-align: top; padding: 7px 14px; }
th[scope=row] { font-weight: 400; color: var(--soft); width: 32%; }
tr + tr > * { border-top: 1px solid var(--line); }
svg { width: 100%; max-width: 640px; font-size: 13px; fill: var(--soft); }
svg line, svg rect { stroke: var(--line); fill: none; }
svg line[stroke-dasharray] { stroke: var(--soft); }
svg circle.alarm { fill: var(--alarm); } svg circle.calm { fill: var(--calm); }
"""
