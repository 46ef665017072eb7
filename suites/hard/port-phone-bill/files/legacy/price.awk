# In:  extension|name|department|free minutes|day|hour|number|seconds|B or P
# Out: department|extension|name|zone|seconds|cost|B or P
BEGIN {
  FS = OFS = "|"
  while ((getline < ENVIRON["RATES"]) > 0) {
    price[$1] = $2
    if (!($1 in zone)) zone[$1] = $3
  }
  dept = tolower(ENVIRON["DEPT"])
}

dept != "" && tolower($3) != dept { next }

$1 != extension || substr($5, 1, 7) != month {
  # What is left of the free minutes carries over, up to half.
  carried = $1 == extension ? free : 0
  extension = $1
  month = substr($5, 1, 7)
  free = $4 * 60 + (carried < $4 * 30 ? carried : $4 * 30)
}

{
  for (n = length($7); n > 0 && !(substr($7, 1, n) in price); n--) ;
  prefix = n ? substr($7, 1, n) : "default"

  # Dear calls are billed by the second.
  step = price[prefix] > 1 ? 1 : 60
  seconds = int(($8 + step - 1) / step) * step
  if ($9 == "B" && price[prefix] && zone[prefix] !~ /^[Ii]nt/) {
    used = seconds < free ? seconds : free
    free -= used
    seconds -= used
  }
  cost = seconds / 60 * price[prefix]
  if ($6 < 8 || $6 >= 18) cost *= 0.75
  print $3, $1, $2, zone[prefix], $8, cost, $9
}
