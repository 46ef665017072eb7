"""Text layouts."""
import csv
import io

FORMULA_STARTS = ("=", "+", "-", "@")


def aligned(rows):
    """Columns two spaces apart."""
    rows = [[str(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*rows)]
    return ["  ".join(cell.ljust(width) for cell, width in zip(row, widths)).rstrip() for row in rows]


def as_text(cell):
    """Keeps a spreadsheet from running a name as a formula."""
    return f"'{cell}" if cell.startswith(FORMULA_STARTS) else cell


def csv_lines(rows):
    out = io.StringIO()
    csv.writer(out, lineterminator="\n").writerows(rows)
    return out.getvalue().splitlines()


def words(*parts):
    """The parts that are not empty, with spaces between them."""
    return " ".join(str(part) for part in parts if part not in (None, ""))
