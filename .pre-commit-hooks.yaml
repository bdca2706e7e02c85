- id: hardwon-check
  name: hardwon check
  description: Fail if a lessons file or a skill holds a secret, a private path or host, or an internal name.
  entry: hardwon check
  language: python
  types: [text]
  files: (?i)(^|/)(lessons|learnings|lessons[-_]learned|skill)\.md$|(^|/)skills/
