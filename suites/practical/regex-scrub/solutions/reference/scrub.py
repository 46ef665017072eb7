import re
import sys

OCTET = r"(?:25[0-5]|2[0-4]\d|1?\d?\d)"
PHONE = r"\d{3}-\d{3}-\d{4}|\d{3}\.\d{3}\.\d{4}|\(\d{3}\) \d{3}-\d{4}"
DOMAIN_PART = r"[^\W_]+(?:-+[^\W_]+)*"
PATTERNS = {
    "[EMAIL]": rf"[\w.+-]+@{DOMAIN_PART}(?:\.{DOMAIN_PART})+",
    "[PHONE]": rf"(?<!\d)(?<!\d[.-])(?:\+1 )?(?:{PHONE})(?![.-]?\d)",
    "[IP]": rf"(?<!\d)(?<!\d\.){OCTET}(?:\.{OCTET}){{3}}(?!\.?\d)",
}

text = sys.stdin.read()
for label, pattern in PATTERNS.items():
    text = re.sub(pattern, label, text)
sys.stdout.write(text)
