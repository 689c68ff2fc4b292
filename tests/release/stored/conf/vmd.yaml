# Watch the bundled engine in VMD, and pull on it:
#   build/bin/mdtug-engine --steps 1000000 &
#   build/bin/mdtug attach conf/vmd.yaml &
#   vmd engine-1.psf engine-1.pdb        and then, in VMD: imd connect localhost 8888
simulation: engine
clients:
  - type: stream
    every: 10
    wrap: {compound: fragment, center: protein, to_origin: true}
    imd: {port: 8888, version: 2, forces: true, kill: true}
