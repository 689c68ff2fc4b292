replicas: {count: 3}
variables:
  ends: {type: distance, groups: [serial 10, serial 92]}
clients:
  - {type: metadynamics, variables: ends, sigma: 0.4, height: 0.3, pace: 500, bias_factor: 15,
     temperature: 300, state: metadynamics.state}
  - {type: wall, variables: ends, k: 20, lower: 11.5, upper: 32.5}
