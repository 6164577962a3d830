version: 2
project_name: handoff

before:
  hooks:
    - go run ./scripts/manual bin/manual

builds:
  - main: ./cmd/handoff
    env: [CGO_ENABLED=0]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    ldflags: -s -w -X handoff/internal/frontend/cli.release={{ .Version }} -X handoff/internal/frontend/cli.commit={{ .FullCommit }}
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - formats: [tar.gz]
    format_overrides:
      - {goos: windows, formats: [zip]}
    files:
      - LICENSE
      - README*.md
      - docs/*.md
      - docs/images/*
      - {src: bin/manual/man/*, dst: man, strip_parent: true}
      - {src: bin/manual/completions/*, dst: completions, strip_parent: true}

nfpms:
  - formats: [deb]
    maintainer: The handoff authors
    description: Moves work between coding agents without anyone retelling it.
    license: MIT
    section: devel
    recommends: [git]
    contents:
      - {src: LICENSE, dst: /usr/share/doc/handoff/copyright}
      - {src: bin/manual/man/*, dst: /usr/share/man/man1/}
      - {src: bin/manual/completions/handoff.bash, dst: /usr/share/bash-completion/completions/handoff}
      - {src: bin/manual/completions/handoff.zsh, dst: /usr/share/zsh/vendor-completions/_handoff}
      - {src: bin/manual/completions/handoff.fish, dst: /usr/share/fish/vendor_completions.d/handoff.fish}

checksum:
  name_template: checksums.txt

snapshot:
  version_template: "{{ incpatch .Version }}-snapshot"
