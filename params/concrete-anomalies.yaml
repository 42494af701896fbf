# yaml-language-server: $schema=schema.json
objective: Which concrete tests should the laboratory look at again?
data: {example: concrete}
task: anomaly
anomaly: {budget: 15}
