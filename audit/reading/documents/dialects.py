"""The markup of GitHub, Jekyll, MyST, MkDocs and Quarto, as patterns, and its escapes in formulas."""

import re

from audit.reading.documents.text import Text
from audit.reading.documents.vocabulary import DISPLAYS, PRINTED
from audit.reading.patterns import regex

_ENVIRONMENTS = "|".join([*sorted(DISPLAYS), "aligned", "gathered", "split"])
_TAG = r"<(?:script type=.math/tex|d-math)[^<>]{0,40}>|\{(?:\{<|%)\s*(?:katex|math)\b[^{}\n]{0,40}\}\}?+(?!\s*\$)"
_CROSS_REFERENCE = "(?:eq|thm|lem|cor|prp|cnj|def|exm|exr|sec|fig|tbl|alg|rem)-"

FRONT_MATTER = regex(
    r"(---|\+\+\+)[ \t]*\n(?=[\w#\"'-][^\n]*[:=]|#|\1)(.*?\n)??(?:\1|\.\.\.)[ \t]*(?:\n|\Z)", re.DOTALL
)
FRONT_MACRO = regex(r"""^\s+['"]?(\\[A-Za-z]+)['"]?:\s*(['"]?)(.*)\2$""", re.MULTILINE)
MARGIN = regex(r"(?:[^\S\n]*+>)*+[^\S\n]*+")
LINE = regex(
    r"(?P<blank>$)(?:\s*(?=\n))?"
    r"|(?P<fence>`{3,}+(?![^\n]*`)|~{3,}+|:{3,}+)[ \t]*(?P<info>[^\n]*)"
    r"|(?P<hashes>#{1,6})[ \t]++"
    r"|(?P<rule>(?:[-*_=][ \t]*+){3,}+$)"
    r"|(?P<item>[-*+•◦]|\(?(?:\d{1,3}|[a-z]|[ivx]{2,4})\)|\d{1,3}\.)[^\S\n]++"
    r"|:(?:label|name):[ \t]++(?P<name>[^\s`]+)[ \t]*$|\((?P<target>[\w:.-]+)\)=[ \t]*$"
    r"|(?:!!!|\?\?\?\+?)[ \t]+(?P<callout>\w+)(?:[ \t]+\"(?P<caption>[^\n]*)\")?"
    r"|(?P<nothing>:[\w-]+:(?:[ \t][^\n]*)?$|\[[^\]^\n]+\]:[ \t]+\S+$|\|?(?:[ \t]*+:?-++:?[ \t]*+\|)++[-: \t]*$"
    r")|\[!(?P<alert>\w+)\][-+]?(?P<named>[^\n$]*$|)"
    rf"|(?=(?P<lead>(?:\*\*?|__?)(?i:{'|'.join(PRINTED)}|step|case)|(?:Proof[.:]|Step \d+[.:])))",
    re.MULTILINE,
)
UNDERLINE = regex(r"[^\n]*\n(={3,}|-{3,})[ \t]*$", re.MULTILINE)
INDENTED_CODE = regex(r"(?:(?: {4}|\t)(?![ \t]*(?:\$\$|\\\[|\\begin|[-*+<]))[^\n]*(?:\n|\Z))+")
INLINE = regex(
    r"(?P<newline>\n)|(?P<comment><!--)"
    rf"|(?P<tag>{_TAG})"
    r"|(?P<div><div\b(?:[^<>]{0,200}?class=.(?P<style>[\w-]+))?[^<>]{0,1000}>)|(?P<undiv></div>)"
    r"|\$`(?P<quoted>[^`]+)`\$"
    rf"|(?P<opening>\$\$?|\\\\?[(\[](?!-?[\d.]+ ?(?:cm|mm|pt|em|ex)\])|\\begin\{{(?:{_ENVIRONMENTS})\*?\}})"
    r"|(?P<stray>\\[)\]])"
    r"|(?P<definition>\\(?:(?:re)?newcommand|providecommand|DeclareMathOperator|DeclarePairedDelimiter|def)(?![a-z]))"
    r"|\\(?P<side>begin|end)\{(?P<environment>[A-Za-z*]+)\}(?:\[(?P<title>[^\]\n]{0,200})\])?"
    r"|[{:](?P<role>(?:prf:)?(?:eq|num)?(?:ref|label)|eq|cite[a-z:]{0,5}|math)[}:]`(?P<content>[^`\n]{1,2000})`"
    r"|\\@ref\((?P<bookdown>[\w:/-]{1,200})\)"
    r"|\\(?P<command>(?:eq|auto|c|C)?ref|label|cite[pt]?)\{(?P<argument>[^{}\n]{1,200})\}"
    r"|\{\{<\s*include\s+(?P<include>[^\s>]+)\s*>\}\}"
    r"|(?P<code>(?<!`)`++|<(?:pre|code|script|style)\b|\{%-?\s*(?:highlight|comment)\b)"
    r"|\{:?\s?#(?P<label>[\w:.-]+)[^{}\n]{0,200}\}"
    r"|\[(?P<cited>-?@[^\]\n]{1,300})\]"
    rf"|(?<!\w)@(?P<reference>{_CROSS_REFERENCE}[\w-]*\w)"
    r"|\\(?P<escaped>[!-/:-@_`{-~])|(?P<entity>&#?\w{1,10};)|(?P<bar>\|)"
    r"|(?P<markup>!\[[^\]\n]{0,500}\]\([^)\n]{0,500}\)|\[(?=[^\[\]\n]{0,500}\]\()|\]\((?:[^()\n]|\([^()\n]{0,99}\)){0,500}\)"
    r"|\[\^\w+\]:?|\{%[^\n%]{0,500}%\}|\{[:.][^{}\n]{0,200}\}|\*+|(?<!\w)_+|_+(?!\w)"
    r"|</?(?:a|b|i|p|u|br|em|hr|li|ol|ul|td|th|tr|img|sub|sup|font|span|table|center|strong|figure|details|summary"
    r"|figcaption|blockquote|h[1-6])(?:\s[^<>]{0,1000})?/?>)"
)
NEXT_TAG = regex(rf"(?P<end></(?:script|d-math)>|\{{(?:\{{<\s*/|%\s*end)(?:katex|math)\s*[%>]\}}\}}?)|{_TAG}")
SINGLE_DOLLARS = regex(r"(?<![$\\])\$[^$\s][^$\n]{0,200}\$(?!\$)")
AFTER_DISPLAY = regex(r"[ \t.,]*(?:<br\s*/?>|</\w+>|\{#[^}\n]*\}|\([\w:.-]+\))?[ \t]*$", re.MULTILINE)
DISPLAY_LABEL = regex(r"[ \t]*\(([\w:.-]+)\)[ \t]*$|\s{0,9}(?:\{#([\w:.-]+)\}|:eqlabel:`([^`\n]+)`)", re.MULTILINE)
PRICE = regex(r" ?\d[\d,.]*+[kKMB]?(?:[^$\\=<>^_\n]*+(?:$|(?<=[\s(/–-])\$\d|(?<=[a-z]{2} )\$[A-Za-z\\]))", re.MULTILINE)
OPTIONS = regex(r"(?:\s*:([\w-]+):[ \t]*([^\n]*))?")
_ESCAPES = regex(
    r"\\text\w*\{[^{}]*\}|(?P<row>\\{3,4})(?=\s)|\\(?P<brace>\\[{}])|\\(?P<sign>\\[,;:!|])|\\\\|\\(?P<mark>[*_])"
    r"|(?P<entity>&(?:lt|gt|amp);)|(?P<nothing>(?<!\S)%[^\n]*(?=\n)|<br ?/?>)"
    r"|(?P<command>\\(?:begin|end|text))\\\{(?P<argument>[^{}]*)\\\}"
)

# MyST directives that hold text. Any other, unless it names a theorem or the like, holds code.
BOXES = regex("admonition|tip|hint|important|warning|attention|caution|seealso|dropdown|margin|sidebar|solution|tab-.*")


def character(entity: str) -> str:
    from html import unescape  # its table is slow to load, and few documents need it

    return unescape(entity)


def unescaped(formula: Text) -> Text:
    """The formula as it reaches the typesetter, where Markdown takes one backslash from `\\_`, `\\\\{` or `\\\\,`."""
    string = formula.string
    has_sets = r"\\}" in string or r"\left\\{" in string  # otherwise \\{ starts a row with a group
    has_rows = r"\begin" in string or "&" in string
    edits = []
    for found in _ESCAPES.finditer(string):
        match found.lastgroup:
            case "row":
                meant = r"\\"
            case "brace" if has_sets:
                meant = found["brace"]
            case "sign" if has_sets or not has_rows:
                meant = found["sign"]
            case "mark":
                meant = found["mark"]
            case "entity":
                meant = character(found[0])
            case "nothing":
                meant = ""
            case "argument":
                meant = found["command"] + "{" + found["argument"].replace(r"\*", "*") + "}"
            case _:
                continue
        edits.append((*found.span(), meant))
    return formula.edited(edits)
