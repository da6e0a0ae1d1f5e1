"""Time and memory of reading a generated paper, from 60 pages to 600: python bench/reading.py [PAGES…]"""

from __future__ import annotations

import argparse
import random
import resource
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

CHARACTERS_PER_PAGE = 3_000  # of source

PREAMBLE = r"""\documentclass{article}
\newcommand{\R}{\mathbb{R}}
\newcommand{\norm}[1]{\left\lVert #1 \right\rVert}
\newcommand{\ip}[2]{\langle #1, #2 \rangle}
\DeclareMathOperator{\tr}{tr}
\newtheorem{lemma}{Lemma}
\begin{document}
"""
SECTION = r"""
\section{The bound with constant @c}
This section bounds the error of one update. % as in the last section
The argument is standard~\cite{book}, and we give it in full because the constants matter later on.

\begin{lemma}[One update]\label{lem:@n}
Let $d, T \in \mathbb{N}$, let $@x, @y \in \R^d$ and $A \in \mathbb{S}_{++}^d$, and suppose that $\norm{@x} \le @c$
and $0 < \eta \le 1/@c$. Then
\begin{equation}\label{eq:@n}
  \norm{@x - \eta @y}^2 \le @c^2 + 2 \eta \cdot @c \norm{@y} + \eta^2 \norm{@y}^2 .
\end{equation}
\end{lemma}
\begin{proof}
Expanding the square and using the \emph{Cauchy--Schwarz} inequality, we find
\begin{align*}
  \norm{@x - \eta @y}^2 &= \norm{@x}^2 - 2 \eta \ip{@x}{@y} + \eta^2 \norm{@y}^2 \\
  &\le \norm{@x}^2 + 2 \eta \norm{@x} \norm{@y} + \eta^2 \norm{@y}^2 + \frac{1}{@n},
\end{align*}
which is close to \eqref{eq:@n}. Since $\tr(A) > 0$, the matrix $A$ plays no further part. Summing over the rounds gives
\[ \sum_{t=1}^T \frac{@c}{\sqrt{t}} \le 2 \cdot @c \sqrt{T} + \log(1 + @n T), \]
and the rest of the argument goes through without any change.
\end{proof}
"""


def paper(pages: int) -> str:
    """Sections that differ in their letters and constants, so that most formulas occur once."""
    draw = random.Random(0)
    sections = []
    for number in range(1, pages * CHARACTERS_PER_PAGE // len(SECTION) + 2):
        x, y = draw.sample("abguvwxyz", 2)
        text = SECTION.replace("@x", x).replace("@y", y)
        sections.append(text.replace("@c", str(number + 1)).replace("@n", str(number)))
    return PREAMBLE + "".join(sections) + "\\end{document}\n"


def measure(pages: int) -> str:
    """One row of the table. It runs in a fresh process, so that nothing is cached."""
    from audit.reading import read_document
    from audit.reading.documents import load

    text = paper(pages)
    start = time.process_time()
    load("paper.tex", contents={"paper.tex": text})
    loaded = time.process_time()
    document = read_document("paper.tex", text=text)
    read = time.process_time()
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    links = f"{len(document.claims)}/{len(document.links)}"
    return f"{pages:>5} {links:>17} {loaded - start:>12.2f} {read - loaded:>16.2f} {megabytes:>8.0f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pages", nargs="*", type=int, default=[60, 200, 600])
    sizes = parser.parse_args().pages
    print("pages  understood/links  markup, CPU s  whole reader, s  peak MB")
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        for row in pool.map(measure, sizes):
            print(row)


if __name__ == "__main__":
    main()
