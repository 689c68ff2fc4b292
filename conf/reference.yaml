# Every key of a config, under each type of variable and of client.
#
# A value is the default, unless its comment says "required" or "example". A key that is
# commented out is optional. Paths are relative to the config. A group is a selection.
# Units are angstrom (A), degrees, kcal/mol and amu, and U is the unit of the variable.
# With a list of variables, a bias's numbers may be lists too, with one for each variable.
#
# This file is made from the program's own tables: cmake --build build --target reference

version: 1                    # of this format
# simulation: dhfr            # the name that the engine registered; attach needs it
# structure: dhfr.psf         # names, masses and bonds, if the engine hands over none
# index: index.ndx            # GROMACS's groups, for 'group NAME' in selections
placement: auto               # auto | in-place | mailbox: where the sidecar reads the atoms
frames: auto                  # auto | in-place | mailbox | copy: how a GPU's frames reach the
                              # streams; auto follows a placement that is set
signal: auto                  # auto | zmq | doorbell: how it learns of each step
on_loss: auto                 # auto | wait | continue | stop: what the run does if it loses the
                              # sidecar; auto is wait if forces are applied, and else continue
# timeout: 60                 # in s: how long the run waits for a late or lost sidecar; 60 by
                              # default

# replicas:                   # optional: many simulations, each with its own name and outputs
#   count: 1                  # copies of each window: repeated pulls, or walkers
#   windows: {target: {from: 12, to: 32, step: 1}}  # a list or a range for each key; window i has
                                                    # the ith value of each
#   grid: {target.1: [-60, 60], target.2: [0, 90]}  # the same, with a window for every combination
#   seed: 1                   # of replica 0, for the engine's {seed}; the others count up

variables:                    # by name, for clients to bias or record
  distance:
    type: distance            # between two centres of mass
    groups: [resname LIG, protein and name CA]  # required: the first is measured from the second;
                                                # with a direction or a point, one will do
    # direction: [0, 0, 1]    # only the part along this counts, with its sign
    image: unwrapped          # unwrapped | nearest: which periodic image is measured to
    # point: [0, 0, 10]       # in A: a fixed point, in place of the second group

  angle:
    type: angle               # of three centres of mass
    groups: [resid 1, resid 2, resid 3]  # required: three selections; the angle is at the second

  dihedral:
    type: dihedral            # of four centres of mass
    groups: [resid 1, resid 2, resid 3, resid 4]  # required: four selections; the axis joins the
                                                  # middle two

  gyration:
    type: gyration            # the radius of gyration
    select: protein           # required: the atoms
    weights: mass             # mass | equal: of the atoms

  rmsd:
    type: rmsd                # from a reference, after the best fit
    select: backbone          # required: the atoms that are measured
    file: crystal.pdb         # required: the reference, with all atoms or with just those of select
                              # and fit
    # fit: name CA            # the atoms that are superposed, if those are others
    weights: equal            # equal | mass: of the atoms

  coordination:
    type: coordination        # a smooth count of near pairs
    select: resname LIG       # required: the atoms
    # with: water and name OH2  # their partners, which otherwise are each other
    r0: 3.5                   # required, in A: a pair counts (1 - x^n) / (1 - x^m), with x = r / r0
    n: 6                      # the power above
    # m: 12                   # the power below, which otherwise is twice n
    # cutoff: 8               # in A: the count is stretched to reach 0 here; otherwise all pairs
                              # count

  sum:
    type: sum                 # of other variables
    terms: {distance: 2, angle: -0.5}  # required: each variable, with its coefficient

clients:                      # at least one; their forces add up
  - type: smd                 # pulls a group with a moving spring, as NAMD does
    select: resname LIG       # example: the group, whose reference is where it is at the first step
    # file: pull.pdb          # in place of select, NAMD's SMDFile: nonzero occupancy selects, and
                              # gives the reference
    k: 7                      # required, in kcal/mol/A^2: along the direction
    k2: 0                     # in kcal/mol/A^2: across it
    velocity: 0               # in A/step: of the target
    direction: [0, 0, 1]      # required: of any length
    steps: none               # the velocity lasts for this many steps
    start: auto               # the step from which the velocity counts; auto is the first
    # output: smd.log         # NAMD's SMD lines, which otherwise go to stdout
    output_every: 1           # steps between rows
    # table: bias.dat         # a file for the rows
    # state: bias.state       # a file that carries it across a restart of the engine

  - type: stream              # wraps frames, and writes, serves or publishes them
    select: all               # the atoms of each frame
    # every: 100              # steps between frames: by default 100, or every frame of a replay
    wrap:                     # optional: leave it out for the engine's own coordinates
      compound: atom          # atom | residue | fragment: what is kept whole
      center: 0, 0, 0         # of the cell: a point in A, such as [0, 0, 10], or a selection
      cell: parallelepiped    # parallelepiped | brick | compact: the shape that is filled
      to_origin: false        # move the centre to the origin
    # fit: backbone           # after wrapping, each frame is turned and moved so that these atoms
                              # lie on the first's
    # reference: crystal.pdb  # to fit to instead
    # dcd: wrapped.dcd        # a trajectory; at least one, or imd or publish, is needed
    # xtc: wrapped.xtc        # a trajectory, rounded to 0.01 A
    # trr: wrapped.trr        # a trajectory, with velocities and forces as 'send' says
    # gro: wrapped.gro        # a trajectory, as text
    # models: models.pdb      # a PDB with a model for each frame
    # xyz: wrapped.xyz        # extended XYZ, which also takes a selection that changes
    # psf: wrapped.psf        # the selected atoms; by default it is named after the trajectory
    # pdb: wrapped.pdb        # the selected atoms at the first frame
    imd:                      # optional: serves VMD or MDAnalysis
      port: 8888              # 0 takes any free port
      host: 127.0.0.1         # the address to listen on
      version: 3              # 3 for MDAnalysis, 2 for VMD
      wait: false             # hold the run until a viewer is there, and drop no frame
      pause: auto             # auto | run | viewer: what a viewer's pause stops
      kill: false             # let a viewer end the run
      forces: false           # let viewers push atoms
      max_force: 50           # in kcal/mol/A: the most that viewers put on one atom
      timeout: 10             # in s: how long a viewer may stall
    publish:                  # optional: frames and step events on a ZeroMQ PUB socket
      port: 8890              # 0 takes any free port
      host: 127.0.0.1         # the address to listen on
      wait: false             # hold the run until there is a subscriber, and drop no frame
    send:                     # optional: what imd, publish and trr add, where the run has it
      energies: true          # those that the engine reports
      velocities: true        # of the selected atoms
      forces: true            # on the selected atoms

  - type: distance            # a spring between two groups
    select: resname LIG       # required: the group
    from: name CA             # example: the group that select is measured from
    # direction: [0, 0, 1]    # only the part along this counts, with its sign
    image: unwrapped          # unwrapped | nearest: which periodic image is measured to
    k: 7                      # required, in kcal/mol/A^2: the spring's constant
    target: auto              # in A: where it sets off; auto is the value at the first step
    velocity: 0               # in A/step: of the target
    steps: none               # the velocity lasts for this many steps
    start: auto               # the step from which the velocity counts; auto is the first
    output_every: 1           # steps between rows
    # table: bias.dat         # a file for the rows
    # state: bias.state       # a file that carries it across a restart of the engine
    # temperature: 300        # in K: of the run; the table states it for mdtug pmf

  - type: force               # a constant force on each variable
    variables: distance       # example: one name from the config's variables, or a list
    # select: resname LIG     # in place of variables: a group, with from, direction or both
    # from: name CA           # the group that select is measured from
    # direction: [0, 0, 1]    # only the part along this counts, with its sign
    image: unwrapped          # unwrapped | nearest: which periodic image is measured to
    force: 1.5                # required, in kcal/mol/U: a positive one makes the variable grow
    velocity: 0               # in kcal/mol/U/step: of the force
    steps: none               # the velocity lasts for this many steps
    start: auto               # the step from which the velocity counts; auto is the first
    output_every: 1           # steps between rows
    # table: bias.dat         # a file for the rows
    # state: bias.state       # a file that carries it across a restart of the engine

  - type: position            # holds each atom near its reference
    select: resname LIG       # required: the atoms
    k: 1                      # required, in kcal/mol/A^2: for each atom
    # file: crystal.pdb       # the reference, which otherwise is where the atoms first are
    axes: xyz                 # xyz | xy | xz | yz | x | y | z: the axes that count
    scale: false              # the reference scales with the cell
    velocity: 0               # in kcal/mol/A^2/step: of k, which stops at 0
    steps: none               # the velocity lasts for this many steps
    start: auto               # the step from which the velocity counts; auto is the first
    output_every: 1           # steps between rows
    # table: bias.dat         # a file for the rows
    # state: bias.state       # a file that carries it across a restart of the engine

  - type: wall                # keeps each variable within bounds
    variables: distance       # example: one name from the config's variables, or a list
    # select: resname LIG     # in place of variables: a group, with from, direction or both
    # from: name CA           # the group that select is measured from
    # direction: [0, 0, 1]    # only the part along this counts, with its sign
    image: unwrapped          # unwrapped | nearest: which periodic image is measured to
    each: false               # true: each atom meets the walls, along direction, with no from
    k: 7                      # required, in kcal/mol/U^2: the walls' constant
    lower: none               # in U: at least one of lower and upper is needed
    upper: 25                 # example, by default none, in U: on a periodic variable it may be
                              # below lower
    velocity: 0               # in U/step: of both walls
    steps: none               # the velocity lasts for this many steps
    start: auto               # the step from which the velocity counts; auto is the first
    output_every: 1           # steps between rows
    # table: bias.dat         # a file for the rows
    # state: bias.state       # a file that carries it across a restart of the engine

  - type: plugin              # a C or CUDA library of your own
    library: librestraint.so  # required: a shared library that defines tug_plugin_entry
    select: [resid 1, resid 6]  # example: one selection, or one for each of the plugin's groups
    # variables: [distance, dihedral]  # it gets their values, and gives derivatives
    # options: {k: 10, d0: 8}  # whatever the plugin asks for
    stride: 1                 # steps between evaluations, whose forces are then impulses

  - type: remote              # a program of your own, over ZeroMQ
    select: [name CA, resname LIG]  # example: one group, or a list of them
    # variables: [distance, dihedral]  # it gets their values, and gives derivatives
    # address: dhfr           # a socket's name, by default the simulation's; or tcp://HOST:PORT
    # secret_key: sidecar.secret  # from mdtug keygen; needed, with allowed_keys, beyond loopback
    # allowed_keys: programs.public  # the public keys that may connect, one a line
    velocities: false         # each request also holds the velocities
    images: false             # each request also holds the periodic images
    total_forces: false       # each request also holds the total forces
    stride: 1                 # steps between requests, whose forces are then impulses
    wait: 30                  # in s: for the program to connect and be ready
    deadline: 30              # in s: for each reply

  - type: plumed              # runs a PLUMED input
    input: ../examples/plumed/plumed.dat  # required: the paths in it start at its own folder
    # variables: [distance, dihedral]  # the input uses them by name, in its own units
    # kernel: /opt/plumed/lib/libplumedKernel.so  # by default, the one that PLUMED_KERNEL names
    # log: plumed.log         # PLUMED's log, which otherwise goes to stderr
    temperature: 0            # in K: for actions that have no TEMP of their own; 0 gives none
    restart: auto             # auto | true | false: auto restarts if the run goes on from where the
                              # input has run

  - type: harmonic            # a spring on each variable
    variables: distance       # required: one name from the config's variables, or a list
    k: 7                      # required, in kcal/mol/U^2: the spring's constant
    target: auto              # in U: where it sets off; auto is the value at the first step
    velocity: 0               # in U/step: of the target
    steps: none               # the velocity lasts for this many steps
    start: auto               # the step from which the velocity counts; auto is the first
    output_every: 1           # steps between rows
    # table: bias.dat         # a file for the rows
    # state: bias.state       # a file that carries it across a restart of the engine
    # temperature: 300        # in K: of the run; the table states it for mdtug pmf

  - type: metadynamics        # well-tempered, on 1 to 3 variables
    variables: distance       # required: one name from the config's variables, or a list
    sigma: 0.3                # required, in U: a hill's standard deviation along each variable
    height: 0.3               # required, in kcal/mol: of a hill where there is no bias yet
    pace: 500                 # required: steps between hills
    bias_factor: 10           # required: above 1; barriers end up this many times lower
    temperature: 300          # required, in K: of the engine's thermostat
    # walkers: walkers        # a folder through which simulations share this bias
    share_every: 1000         # steps between looks into that folder
    output_every: 1           # steps between rows
    # table: bias.dat         # a file for the rows
    # state: bias.state       # a file that carries it across a restart of the engine

  - type: abf                 # an adaptive biasing force, on 1 to 3 variables
    variables: distance       # required: one name from the config's variables, or a list
    lower: 12                 # example, by default none, in U: where the grid starts; none for the
                              # whole turn of a periodic variable
    upper: 32                 # example, by default none, in U: where it ends
    width: 0.1                # required, in U: of a bin
    coupling: auto            # in U: the spring's thermal stretch; auto is the width
    oscillation: 100          # steps in a period of the extended variable on its spring
    damping: 500              # steps in which friction slows the extended variable by a factor e
    seed: 1                   # of its random forces
    pace: 10                  # steps between samples
    ramp: 200                 # steps in a bin until its whole force is applied
    temperature: 300          # required, in K: of the engine's thermostat
    # walkers: walkers        # a folder through which simulations share this bias
    share_every: 1000         # steps between looks into that folder
    output_every: 1           # steps between rows
    # table: bias.dat         # a file for the rows
    # state: bias.state       # a file that carries it across a restart of the engine

  - type: record              # variables against time, with no force
    variables: distance       # required: one name from the config's variables, or a list
    output_every: 1           # steps between rows
    # table: bias.dat         # a file for the rows
    # state: bias.state       # a file that carries it across a restart of the engine
