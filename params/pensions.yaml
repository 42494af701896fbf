# yaml-language-server: $schema=schema.json
objective: Does the offer of a pension plan make households save, and for whom is it worth 6,000 dollars?
data: {example: pensions}
task: policy
target: assets
policy: {action: eligible, costs: {1: 6}}
columns: {ignore: [takes_part]}  # only the eligible can take part, so the action changes it
modeling: {effort: quick}
