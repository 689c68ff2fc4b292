tug_add_pytest(ase LABEL potentials FILE test_ase.py)
tug_add_pytest(torchsim LABEL potentials GPU FILE test_torchsim.py)
