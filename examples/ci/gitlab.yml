# The gate in shards, the archive and the published dashboard. Save it as .gitlab-ci.yml.
# Set the variable PERFGATE_SOURCE to your copy of perfgate: git+https://HOST/GROUP/perfgate.git@COMMIT
# The archive needs "Allow Git push requests to the repository", under the job token's permissions.
workflow:
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event" # Merge trains too.
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH

stages: [measure, gate, publish]

variables:
  GIT_DEPTH: "0" # The base is a merge base, so it needs history.

default:
  image: python:3.13
  before_script:
    - |
      home=$(mktemp -d)
      python3 -m venv "$home/venv"
      "$home/venv/bin/python" -m pip install --quiet "perfgate @ ${PERFGATE_SOURCE:?Set it to a git URL}"
      mkdir "$home/bin"
      ln -s "$home/venv/bin/perfgate" "$home/bin/perfgate"
      export PATH="$home/bin:$PATH"

shard:
  stage: measure
  parallel: 2 # Remove this line to use one machine.
  script:
    # Install your project's toolchain and dependencies here.
    - |
      base=${CI_MERGE_REQUEST_TARGET_BRANCH_SHA:-${CI_MERGE_REQUEST_DIFF_BASE_SHA:-$CI_COMMIT_BEFORE_SHA}}
      if [[ $base =~ [^0] ]]; then
        # After a forced push, no branch leads to it.
        git cat-file -e "$base" || git fetch --quiet origin "$base"
      else # All zeros stand for a pipeline that no push started.
        base=HEAD~1
      fi
      index=${CI_NODE_INDEX:-1}
      perfgate run --against "$base" --shard "$index/${CI_NODE_TOTAL:-1}" --output "reports/shards/$index.json"
  artifacts:
    when: always
    paths: [reports/shards/]

gate:
  stage: gate
  when: always
  script:
    - |
      status=0
      perfgate merge reports/shards/*.json --output reports/gate/report.json || status=$?
      perfgate show reports/gate/report.json --format junit --output reports/gate/junit.xml
      exit "$status"
  artifacts:
    when: always
    paths: [reports/*.json]
    reports:
      junit: reports/gate/junit.xml

pages:
  stage: publish
  dependencies: [gate]
  rules:
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
      when: always # A failed run belongs in the history too.
  script:
    - perfgate sync
    - perfgate dashboard --output public
  artifacts:
    paths: [public]
