# SPDX-License-Identifier: GPL-2.0
# Copy this to .github/workflows, and put in your own build, training and test commands. The
# repository variable PERF_AUTOFDO_URL is where perf-autofdo is cloned from.
name: Renew the profile
on:
  workflow_dispatch:
  schedule:
    - cron: '17 3 * * 1'
permissions:
  contents: write
jobs:
  renew:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - name: Install perf-autofdo
        env:
          URL: ${{ vars.PERF_AUTOFDO_URL }}
        run: |
          git clone --depth 1 "$URL" "$RUNNER_TEMP/perf-autofdo"
          cd "$RUNNER_TEMP/perf-autofdo"
          scripts/install-packages build
          make
          pwd >>"$GITHUB_PATH"
      - name: Build, and optimize again if the result no longer applies
        run: |
          status=0
          perf-autofdo build --strict --json -- make >build.json || status=$?
          case $status in
          0) ;;
          3) perf-autofdo optimize --json --train './app' --test 'make check' >optimize.json ;;
          *) exit $status ;;
          esac
      - name: Commit a new result
        run: |
          git add autofdo
          git diff --cached --quiet && exit
          git -c user.name="$GITHUB_ACTOR" -c user.email="$GITHUB_ACTOR@users.noreply.github.com" \
            commit -m 'Renew the profile'
          git push
      - uses: actions/upload-artifact@v4
        with:
          name: autofdo
          path: |
            autofdo
            build.json
            optimize.json
