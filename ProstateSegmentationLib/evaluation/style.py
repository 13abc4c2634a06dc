"""The report's style sheet."""

STYLE = """
body {
  font: 15px/1.45 system-ui, sans-serif; color: #1c2530; max-width: 1240px; margin: 2em auto; padding: 0 1em
}
h1 { margin-bottom: .2em }
h2 { margin: 1.6em 0 .4em }
p { max-width: 60em }
small, footer, .note { color: #5b6673 }
footer { margin-top: 3em }
.warning { color: #9a4a00 }
.row { display: flex; flex-wrap: wrap; gap: 1em }
.scroll { overflow-x: auto }
.score { border: 1px solid #d5dbe1; border-radius: 6px; padding: .6em 1.2em }
.score b { display: block; font-size: 2em }
table { border-collapse: collapse; width: 100%; font-size: 13.5px; font-variant-numeric: tabular-nums }
th, td { padding: .3em .5em; text-align: right }
td { white-space: nowrap; vertical-align: top }
th { vertical-align: bottom }
tr > :nth-child(-n+2) { text-align: left }
tr.first td { border-top: 1px solid #b8c1ca }
tr.first { background: #f1f5f9 }
figure { margin: 0; break-inside: avoid; overflow-wrap: anywhere }
figure img { width: 100%; display: block }
.plots figure { width: 400px; max-width: 100% }
.cases figure { width: 610px; max-width: 100% }
.cases.flat figure { width: 297px }
figcaption { font-size: 13.5px; margin: .2em 0 }
svg text { font-size: 12px; fill: #1c2530 }
svg circle { fill: #1769aa; fill-opacity: .7 }
.grid { stroke: #e3e8ed }
.zero { stroke: #8894a0 }
.bias, .limit { stroke: #b3401b }
.limit { stroke-dasharray: 5 4 }
.key {
  display: inline-block; width: 1.6em; height: .5em; margin: 0 .3em .15em .6em; outline: 1px solid #5b6673
}
td small { display: block }
"""
