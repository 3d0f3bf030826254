site_name: weedscout
site_dir: build/site
use_directory_urls: false # so that the site opens from disk
exclude_docs: |
  *.py
  __pycache__/

strict: true
validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

theme:
  name: readthedocs
  highlightjs: false # it would be fetched from another host
  titles_only: true
extra_css: [site.css]
hooks: [docs/hooks.py]
markdown_extensions:
  - pymdownx.highlight: { noclasses: true }
  - pymdownx.superfences
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            docstring_options: { warn_missing_types: false }
            docstring_section_style: list
            heading_level: 3
            members_order: source
            merge_init_into_class: true
            separate_signature: true
            show_bases: false
            show_labels: false
            show_root_full_path: false
            show_root_heading: true
            show_source: false

nav:
  - Start: index.md
  - Guides:
      - scout-by-phone.md
      - flight-to-sprayer.md
      - stand.md
      - score-a-trial.md
      - teach.md
      - web.md
      - robot.md
      - python.md
      - papers.md
  - Reference:
      - install.md
      - commands.md
      - inputs.md
      - results.md
      - spray-maps.md
      - trial-tables.md
      - labels.md
      - api.md
  - About:
      - accuracy.md
      - model-card.md
      - changelog.md
      - contributing.md
