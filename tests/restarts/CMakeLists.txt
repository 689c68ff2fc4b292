tug_add_pytest(bias_restarts LABEL faults FILE test_biases.py)
tug_add_pytest(images LABEL clients FILE test_images.py)
tug_add_pytest(restart_combinations LABEL faults FILE test_combinations.py)
