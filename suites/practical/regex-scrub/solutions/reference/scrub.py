import re
import sys

OCTET = r"(?:25[0-5]|2[0-4]\d|1?\d?\d)"
PHONE = r"\d{3}-\d{3}-\d{4}|\d{3}\.\d{3}\.\d{4}|\(\d{3}\) \d{3}-\d{4}"
PATTERNS = {
    "[EMAIL]": r"[\w.+-]+@[\w-]+(?:\.[\w-]+)+",
    "[PHONE]": rf"(?<!\w)(?<!\d[.-])(?:\+1 )?(?:{PHONE})(?!\w|[.-]\d)",
    "[IP]": rf"(?<!\w)(?<!\d\.){OCTET}(?:\.{OCTET}){{3}}(?!\w|\.\d)",
}

text = sys.stdin.read()
for label, pattern in PATTERNS.items():
    text = re.sub(pattern, label, text)
sys.stdout.write(text)
