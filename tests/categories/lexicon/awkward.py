"""Words that a page, a query, a terminal or a spreadsheet might take for something else."""

SCRIPT = "</script><script>document.title='run'</script>"
SPACED = ["New York", "tab\there"]
FORMULAS = ["=1+1", "-2", "@SUM(A1)", "'=1", "+x"]
ESCAPE = "\x1b[31mred"
AWKWARD = [SCRIPT, "<img/src=x>", "';DROP", "[bold]", "NaN", "null", "__proto__", '"=1"', "café", "x" * 5000, ESCAPE]
AWKWARD += SPACED + FORMULAS
