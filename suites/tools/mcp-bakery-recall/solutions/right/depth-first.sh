node trace.mjs > recall.json
