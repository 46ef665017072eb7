# In:  date and time; extension; number; duration; private
# Out: extension|day|hour|number|seconds|B or P
BEGIN { FS = ";"; OFS = "|"; month = ENVIRON["MONTH"] }

function reject(why) {
  print NR ": " why ": " $0 > ENVIRON["REJECTS"]
}

{ sub(/\r$/, "") }
/^#/ || NF == 0 { next }
NF < 4 { reject("short"); next }

{
  n = split($1, when, " ")
  if (split(when[1], d, ".") == 3)
    day = sprintf("%04d-%02d-%02d", d[3] < 70 ? d[3] + 2000 : d[3] < 100 ? d[3] + 1900 : d[3], d[2], d[1])
  else if (when[1] ~ /^[0-9]+-[0-9][0-9]-[0-9][0-9]$/)
    day = when[1]
  else if (when[1] != "\"") {
    reject("date")
    next
  }
  if (n > 1) hour = int(when[2])
  if (month != "" && index(day, month) != 1) next

  extension = $2 + 0
  if (extension < 1 || extension > 9999 || extension != int(extension)) { reject("extension"); next }

  number = $3
  gsub(/\(0\)|[^0-9+]/, "", number)
  sub(/^(\+|00)49/, "0", number)
  sub(/^\+/, "00", number)

  # Not answered
  if ($4 == 0) next
  seconds = 0
  n = split($4, part, ":")
  for (i = 1; i <= n; i++) seconds = seconds * 60 + part[i]
  if (seconds <= 0) { reject("duration"); next }

  # The two exchanges both log a call that passes between them.
  if (seen[day, when[2], extension, number]++) next
  print extension, day, hour, number, seconds, $5 ? "P" : "B"
}
