# Reads the data out of the sample's script, which other boards do not share.
python3 - "$1" <<'PY'
import json, pathlib, re, sys

page = pathlib.Path(sys.argv[1])
script = (page.parent / re.search(r'<script src="(.*?)"', page.read_text())[1]).read_text()
piers = re.findall(r"'(.*?)'", script.splitlines()[0])
print(json.dumps([
    {"time": "%02d:%02d" % divmod(int(minute), 60), "destination": piers[int(pier)]}
    for minute, pier in re.findall(r"\[(\d+), (\d+)\]", script)
]))
PY
