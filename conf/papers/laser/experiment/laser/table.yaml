# @package _global_
# The paper's Tables 1 and 2. A cell of Table 2 takes minutes to hours of one core, and one of Table 1 needs a GPU.
# Each rival is the better of a plain and a relational network, and LASER the best of the authors' four settings.
study:
  seeds: 25
  overrides: [scale=paper]
  tables:
    - source: Barbero et al. (2024), Table 2
      metric: test/accuracy
      times: 100
      runs: 25
      decimals: 3
      overrides: ["data.split.seed=${seed}"]
      cells:
        mutag_none: {overrides: [method=laser_none, data=mutag], published: 74.737, spread: 5.955}
        mutag_sdrf: {overrides: [method=sdrf, data=mutag], published: 74.526, spread: 5.355,
          grid: &relations {method.relations: [shared, separate]}}
        mutag_fosr: {overrides: [method=fosr, data=mutag], published: 75.895, spread: 7.211, grid: *relations}
        mutag_laser: {overrides: [method=laser, data=mutag], published: 82.204, spread: 6.728,
          grid: &orbits [{method.snapshots: [2, 3, 4], method.rho: [0.1]}, {method.snapshots: [2], method.rho: [1.0]}]}
        enzymes_none: {overrides: [method=laser_none, data=enzymes], published: 28.733, spread: 5.297}
        enzymes_sdrf: {overrides: [method=sdrf, data=enzymes], published: 30.567, spread: 6.188, grid: *relations}
        enzymes_fosr: {overrides: [method=fosr, data=enzymes], published: 28.600, spread: 5.253, grid: *relations}
        enzymes_laser: {overrides: [method=laser, data=enzymes], published: 34.333, spread: 6.936, grid: *orbits}
        proteins_none: {overrides: [method=laser_none, data=proteins], published: 64.286, spread: 2.004}
        proteins_sdrf: {overrides: [method=sdrf, data=proteins], published: 68.714, spread: 4.233, grid: *relations}
        proteins_fosr: {overrides: [method=fosr, data=proteins], published: 71.643, spread: 3.428, grid: *relations}
        proteins_laser: {overrides: [method=laser, data=proteins], published: 74.381, spread: 3.443, grid: *orbits}
        imdb_binary_none: {overrides: [method=laser_none, data=imdb_binary], published: 64.280, spread: 1.990}
        imdb_binary_sdrf: {overrides: [method=sdrf, data=imdb_binary], published: 58.290, spread: 3.201, grid: *relations}
        imdb_binary_fosr: {overrides: [method=fosr, data=imdb_binary], published: 60.400, spread: 5.855, grid: *relations}
        imdb_binary_laser: {overrides: [method=laser, data=imdb_binary], published: 64.333, spread: 3.298, grid: *orbits}
        reddit_binary_none: {overrides: [method=laser_none, data=reddit_binary], published: 81.000, spread: 2.717}
        reddit_binary_sdrf: {overrides: [method=sdrf, data=reddit_binary], published: 84.420, spread: 2.785, grid: *relations}
        reddit_binary_fosr: {overrides: [method=fosr, data=reddit_binary], published: 85.930, spread: 2.793, grid: *relations}
        reddit_binary_laser: {overrides: [method=laser, data=reddit_binary], published: 85.458, spread: 2.827, grid: *orbits}
        collab_none: {overrides: [method=laser_none, data=collab], published: 68.960, spread: 2.284}
        collab_sdrf: {overrides: [method=sdrf, data=collab], published: 70.222, spread: 2.571, grid: *relations}
        collab_fosr: {overrides: [method=fosr, data=collab], published: 69.848, spread: 3.485, grid: *relations}
        collab_laser: {overrides: [method=laser, data=collab], published: 70.923, spread: 2.538, grid: *orbits}
    - source: Barbero et al. (2024), Table 1
      metric: test/average_precision
      decimals: 4
      seeds: 4
      caveat: The number of published runs is unconfirmed, and counted as one.
      overrides: [data=peptides_func]
      cells:
        peptides_func_none: {overrides: [method=laser_none], published: 0.5930, spread: 0.0023}
        peptides_func_sdrf: {overrides: [method=sdrf], published: 0.5947, spread: 0.0035, grid: *relations}
        peptides_func_fosr: {overrides: [method=fosr], published: 0.5947, spread: 0.0027, grid: *relations}
        peptides_func_laser: {overrides: [method=laser], published: 0.6440, spread: 0.0010}
    - source: Barbero et al. (2024), Table 1
      metric: test/standardised_mae
      decimals: 4
      seeds: 4
      caveat: The number of published runs is unconfirmed, and counted as one.
      overrides: [data=peptides_struct]
      cells:
        peptides_struct_none: {overrides: [method=laser_none], published: 0.3496, spread: 0.0013}
        peptides_struct_sdrf: {overrides: [method=sdrf], published: 0.3404, spread: 0.0015, grid: *relations}
        peptides_struct_fosr: {overrides: [method=fosr], published: 0.3078, spread: 0.0026, grid: *relations}
        peptides_struct_laser: {overrides: [method=laser], published: 0.3043, spread: 0.0019}
    - source: Barbero et al. (2024), Table 1
      metric: test/mrr
      decimals: 4
      seeds: 4
      caveat: The number of published runs is unconfirmed, and counted as one.
      overrides: [data=pcqm_contact]
      cells:
        pcqm_contact_none: {overrides: [method=laser_none], published: 0.3234, spread: 0.0006}
        pcqm_contact_sdrf: {overrides: [method=sdrf], published: 0.3249, spread: 0.0006, grid: *relations}
        pcqm_contact_fosr: {overrides: [method=fosr], published: 0.2783, spread: 0.0008, grid: *relations}
        pcqm_contact_laser: {overrides: [method=laser], published: 0.3275, spread: 0.0011}
