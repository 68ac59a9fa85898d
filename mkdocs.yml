site_name: cohortsplit
theme:
  name: readthedocs
  highlightjs: false
  navigation_depth: 2
extra_css: [tables.css]
use_directory_urls: false
validation:
  omitted_files: warn
  anchors: warn
markdown_extensions: [tables, toc, pymdownx.superfences]
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            docstring_style: numpy
            docstring_section_style: list
            filters: ["!^_"]
            heading_level: 3
            show_bases: false
            show_root_full_path: false
            show_root_heading: true
            show_source: false
nav:
  - Quick start: index.md
  - A worked cohort: worked-cohort.md
  - A worked survival study: worked-survival.md
  - Guides:
      - How many patients to recruit: guides/recruit.md
      - Split only: guides/split.md
      - Start from public files: guides/download.md
      - Several classes, or a continuous outcome: guides/outcomes.md
      - Competing risks: guides/competing-risks.md
      - A signature for the lab: guides/signature.md
      - Against published signatures: guides/rivals.md
      - Against random signatures: guides/random-signatures.md
      - Who benefits from a treatment: guides/treatment.md
      - Predict new patients, and validate: guides/validate.md
      - Take a model to another lab: guides/another-lab.md
      - The report and the manuscript: guides/report.md
      - Use your own classifier: guides/own-classifier.md
      - Work with a broker: guides/broker.md
      - Run on a cluster: guides/cluster.md
  - Reference:
      - Commands: commands.md
      - The study folder: study-folder.md
      - Input formats and limits: inputs.md
      - Stops, mends and warnings: warnings.md
      - Python: api.md
      - Glossary: glossary.md
  - Methods:
      - How many: methods/planning.md
      - Which ones: methods/splitting.md
      - Models: methods/models.md
      - How good: methods/evaluation.md
      - Batches and cohorts: methods/batches.md
      - Survival: methods/survival.md
      - Continuous outcomes: methods/continuous.md
      - Validation and other labs: methods/validation.md
      - Finding dangers: methods/dangers.md
  - Figures:
      - Overview: results/index.md
      - Public cohorts: results/cohorts.md
      - Dobbin & Simon: results/dobbin_simon.md
      - Thakur et al.: results/thakur.md
      - Thakur et al. on METABRIC: results/thakur_metabric.md
      - Planning on real genes: results/real_genes.md
      - Planning on simulated genes: results/regret.md
      - Recruitment: results/recruitment.md
      - Balance: results/splitting.md
      - Balance against rivals: results/rivals.md
      - Balance for survival: results/survival_split.md
      - Fairness: results/fairness.md
      - Coverage: results/coverage.md
      - The AUC's interval: results/intervals.md
      - The final model: results/final_model.md
      - Noise: results/noise.md
      - Several classes: results/several_classes.md
      - Survival: results/survival.md
      - Competing risks: results/competing.md
      - Continuous outcomes: results/continuous.md
      - Cut-offs and added value: results/decisions.md
      - Rivals and treatment: results/comparisons.md
      - Batches: results/batches.md
      - Shifted cohorts: results/shift.md
      - Another lab: results/transfer.md
      - Absent genes: results/absent_genes.md
      - The blend: results/blend.md
      - Elastic net: results/elastic_net.md
      - Planning speed: results/planning.md
      - Classifier speed: results/classifiers.md
      - Reading speed: results/reading.md
      - Scale: results/scale.md
      - Limits: results/limits.md
      - Start-up: results/waiting.md
      - A whole study: results/whole_study.md
      - Memory: results/memory.md
      - Further checks: results/checks.md
  - Other tools: alternatives.md
  - Contributing: contributing.md
