# Every key. The values are the defaults, except where a key is required or marked optional.
# Units are angstrom, kcal/mol and amu. Paths are relative to this file.
version: 1                # of this format
simulation: dhfr          # the name that the engine registered; only attach needs it
# structure: dhfr.psf     # optional: names, masses and bonds, if the engine hands over none
placement: auto           # in-place | mailbox
signal: auto              # zmq | doorbell
on_loss: auto             # wait | continue | stop; auto is wait if forces are applied, else continue
timeout: 60               # seconds that the run waits for a late or lost sidecar

variables:
  d: {type: distance, groups: [resname LIG, name CA]}

clients:
  - type: smd
    select: name CA       # the group, whose reference is where it is at the first step; or
    # file: pull.pdb      # NAMD's SMDFile: nonzero occupancy selects, and gives the reference
    k: 7                  # required: kcal/mol/A^2, along the direction
    k2: 0                 # kcal/mol/A^2, across it
    velocity: 0           # A per step
    direction: [0, 0, 1]  # required
    steps: 100000         # optional: the target stops after this many steps
    output_every: 1       # steps between lines of the output and the table
    output: smd.log       # optional: NAMD's SMD lines, which otherwise go to stdout
    table: pull.dat       # optional: step, time, position, target, force, energy, work
    state: pull.state     # optional: carries the pull across a restart of the engine

  - type: distance
    select: resname LIG   # required: the group
    from: name CA         # the group that it is measured from; at least one of from and direction
    direction: [0, 0, 1]  # optional: only the part along this counts, with its sign
    image: unwrapped      # nearest: the periodic image of the group that is nearest to from
    k: 7                  # required: kcal/mol/A^2
    target: auto          # A; auto is the distance at the first step
    velocity: 0           # of the target, in A per step
    start: auto           # the step at which the target sets off; auto is the first
    steps: 100000         # optional: the target stops after this many steps
    output_every: 1
    table: window.dat     # optional

  - type: force           # also takes from, image, output_every and table, as distance does
    select: resname LIG
    direction: [0, 0, 1]
    force: 1.5            # required: kcal/mol/A on the whole group

  - type: wall            # also takes direction, image, output_every and table, as distance does
    select: resname LIG
    from: name CA
    k: 7                  # required: kcal/mol/A^2
    lower: none           # A; at least one of lower and upper
    upper: 25
    each: false           # true: every atom meets the walls, along direction and with no from

  - type: position        # also takes output_every and table
    select: backbone
    k: 1                  # required: kcal/mol/A^2 on each atom
    # file: crystal.pdb   # optional: the reference, which otherwise is the first step
    axes: xyz             # xy | xz | yz | x | y | z
    scale: false          # true: the reference scales with the cell

  - type: stream
    select: all
    every: 100            # steps between frames; a replay's default is every frame
    wrap:                 # optional: leave it out for the engine's own coordinates
      compound: atom      # residue | fragment
      center: [0, 0, 0]   # or a selection, such as protein
      cell: parallelepiped  # brick | compact
      to_origin: false    # move the centre to the origin
    dcd: wrapped.dcd      # at least one of dcd, xyz, imd and publish
    xyz: wrapped.xyz      # extended XYZ, which also takes a selection that changes
    psf: wrapped.psf      # optional: the selected atoms; by default named after the DCD
    pdb: wrapped.pdb      # optional: the same, at the first frame
    imd:                  # optional: serves VMD or MDAnalysis
      port: 8888          # 0 takes any free port
      host: 127.0.0.1
      version: 3          # for MDAnalysis; 2 for VMD
      wait: false         # hold the run until a viewer is there, and drop no frame
      pause: auto         # what a viewer's pause stops: run | viewer
      kill: false         # let a viewer end the run
      forces: false       # let viewers push atoms
      max_force: 50       # kcal/mol/A on one atom
      timeout: 10         # seconds that a viewer may stall
    publish:              # optional: frames and step events on a ZeroMQ PUB socket
      port: 8890
      host: 127.0.0.1
    send:                 # for imd and publish, where the run has them
      energies: true
      velocities: true
      forces: true

  - type: plugin
    library: librestraint.so  # required: a shared library that defines tug_plugin_entry
    select: [resid 1, resid 6]  # required: one selection, or one for each of the plugin's groups
    options: {k: 10, d0: 8}   # optional: whatever the plugin asks for
    stride: 1             # steps between evaluations, whose forces are then impulses

  - type: remote          # a program of your own, over ZeroMQ
    select: [name CA, resname LIG]  # required: one group, or a list of them
    address: dhfr         # a socket's name, by default the simulation's; or tcp://HOST:PORT
    # secret_key: sidecar.secret    # from mdtug keygen; with allowed_keys, needed beyond loopback
    # allowed_keys: programs.public # the public keys that may connect, one a line
    velocities: false     # what each request holds besides positions
    images: false
    total_forces: false
    stride: 1             # above 1, the forces are impulses at every so many steps
    wait: 30              # seconds for the program to connect and be ready
    deadline: 30          # seconds for each reply

  - type: plumed
    input: ../examples/plumed/plumed.dat  # required: the paths in it start at its own folder
    # kernel: /opt/plumed/lib/libplumedKernel.so  # optional: by default, PLUMED_KERNEL
    log: plumed.log       # optional: PLUMED's log, which otherwise goes to stderr
    temperature: 0        # K, for actions that have no TEMP of their own; 0 gives none
    restart: auto         # true | false; auto restarts if this simulation has run the input before
