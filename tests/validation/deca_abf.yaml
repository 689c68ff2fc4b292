variables:
  ends: {type: distance, groups: [serial 10, serial 92]}
clients:
  - {type: abf, variables: ends, lower: 11.6, upper: 32.4, width: 0.2, temperature: 300,
     state: abf.state}
