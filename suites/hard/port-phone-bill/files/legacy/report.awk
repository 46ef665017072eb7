BEGIN { FS = "|" }

function end_extension() {
  if (calls && !quiet)
    printf "  %4d %-14.14s %3d call%s %4d min %9.2f%s\n", extension, name, calls, calls == 1 ? " " : "s",
      seconds / 60 + 0.5, cost, private ? " (private " private ")" : ""
  subtotal += sprintf("%.2f", cost)
  calls = seconds = cost = private = 0
}

function end_department() {
  end_extension()
  if (NR > 1 || done) printf "  %-38s %9.2f\n", "Total " department, subtotal
  total += subtotal
  subtotal = 0
}

NR == 1 || $1 != department {
  end_department()
  department = $1
  if (!quiet) print toupper(substr($1, 1, 1)) substr($1, 2)
}

$2 != extension { end_extension() }

{
  extension = $2
  name = $3
  calls++
  seconds += $5
  cost += $6
  if ($7 == "P") private += $6
}

END {
  done = 1
  end_department()
  text = sprintf("%.2f", total)
  while (match(text, /[0-9][0-9][0-9][0-9][.,]/)) text = substr(text, 1, RSTART) "," substr(text, RSTART + 1)
  printf "%-40s %9s\n", "TOTAL", text
}
