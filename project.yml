title: "spacy_speechact"
description: "Train the bundled model and rerun the experiments of the two papers."

vars:
  # The data directory, with human/, items/, threads/ and unlabelled/. `spacy project assets` fills assets/human.
  data: "assets"
  archive_host: "https://codeload.github.com"
  file_host: "https://raw.githubusercontent.com"
  # "no-check" converts files other than the published ones.
  check: "check"
  qc3_size: "675,230,660"
  vectors_width: 300
  vectors_epochs: 25
  min_threads: 10
  grid: "configs/paper/grid.yml"
  seeds: 5
  # Runs that this file holds are skipped. Name a new file to train them all afresh.
  results: "benchmarks/results/paper.jsonl"
  # The packaged model: its config (in-domain fine-tunes), its target, and whose terms apply.
  recipe: "in-domain"
  target: "corpus/leda/fold-1"
  target_source: "leda"
  source_steps: 440
  target_steps: 200
  # The transformer model's encoder, and the GPU that trains it; -1 is the CPU.
  encoder: "answerdotai/ModernBERT-large"
  gpu: -1
  # The pipeline that labels the unlabelled text; training/teacher/model-last is the transformer.
  teacher: "training/wide"
  # A pipeline that parses Italian, such as it_core_news_md. Left empty, a small one is trained.
  italian: ""

directories: ["assets", "corpus", "training", "packages"]

workflows:
  bundled: [gather, start-weights, wide-teacher, teach, student, export, linker]
  transformer: [gather, teacher, transformer-wheel]
  ilisten: [convert-ilisten, convert-treebanks, italian-parser, italian-vectors, ilisten-kernel, ilisten-best, ilisten-test]
  corpora: [convert, folds]
  vectors: [convert, folds, train-vectors]
  in-domain: [convert, folds, train-vectors, table-5, report]
  adapt: [convert, folds, train-vectors, table-6, report]
  package: [convert, folds, train-vectors, train-source, train-target, wheel]
  all: [convert, folds, train-vectors, table-5, table-6, report, train-source, train-target, wheel]
  smoke: [all-on-fixtures]

# `speechact convert` checks these files by SHA-256; spaCy knows only MD5, and goes on after a mismatch.
assets:
  - dest: "assets/human/mrda/mrda.tar.gz"
    url: "${vars.archive_host}/NathanDuran/MRDA-Corpus/tar.gz/58006b32d4e36ca518e365899924cd56035466a2"
    description: "ICSI meetings (Shriberg et al. 2004)"
  - dest: "assets/human/swda/swda.tar.gz"
    url: "${vars.archive_host}/NathanDuran/Switchboard-Corpus/tar.gz/2aec5da98f15808d578c83328b871907b9d31f05"
    description: "Switchboard (Jurafsky et al. 1997)"
  - dest: "assets/human/leda/sodestream-dialogue-annotations.csv"
    url: "${vars.file_host}/sodestream/acl2023-email-da-dataset/b412c67b5c47ad84a482bf3fc5e48d62ffef6dde/Notebook/sodestream-dialogue-annotations.csv"
    description: "LEDA, IETF email (Karan et al. 2023)"
  - dest: "assets/human/bc3/corpus.xml"
    url: "${vars.file_host}/dailykirt/ML_Enron_email_summary/825731d9e306553eeb5f5112c8e85f3fc4e0dc1f/data/BC3_Email_Corpus/corpus.xml"
    description: "BC3, W3C email (Ulrich et al. 2008)"
  - dest: "assets/human/bc3/annotation.xml"
    url: "${vars.file_host}/dailykirt/ML_Enron_email_summary/825731d9e306553eeb5f5112c8e85f3fc4e0dc1f/data/BC3_Email_Corpus/annotation.xml"
    description: "BC3's annotations"
  - dest: "assets/human/ilisten/training.xml"
    url: "${vars.file_host}/evalita2018/data/efa82953a30726c4e95639b066552ed240e5b0eb/ILISTEN/training.xml"
    description: "iLISTEN's training dialogues (Basile and Novielli 2018)"
  - dest: "assets/human/ilisten/test_gold.xml"
    url: "${vars.file_host}/evalita2018/data/efa82953a30726c4e95639b066552ed240e5b0eb/ILISTEN/test_gold.xml"
    description: "iLISTEN's test dialogues"
  - dest: "assets/human/ud-italian/it_isdt-ud-dev.conllu"
    url: "${vars.file_host}/UniversalDependencies/UD_Italian-ISDT/50764881bdefc91e13acc159f6499ff14e227dc5/it_isdt-ud-dev.conllu"
    description: "Universal Dependencies, Italian ISDT"
  - dest: "assets/human/ud-italian/it_isdt-ud-test.conllu"
    url: "${vars.file_host}/UniversalDependencies/UD_Italian-ISDT/276e0f07ad1bb59f38ba1ea164fab968422b55d4/it_isdt-ud-test.conllu"
    description: "Universal Dependencies, Italian ISDT"
  - dest: "assets/human/ud-italian/it_markit-ud-train.conllu"
    url: "${vars.file_host}/UniversalDependencies/UD_Italian-MarkIT/90b558e38380070b27dbba3539117d8d487a1175/it_markit-ud-train.conllu"
    description: "Universal Dependencies, Italian MarkIT"
  - dest: "assets/human/ud-italian/it_markit-ud-dev.conllu"
    url: "${vars.file_host}/UniversalDependencies/UD_Italian-MarkIT/90b558e38380070b27dbba3539117d8d487a1175/it_markit-ud-dev.conllu"
    description: "Universal Dependencies, Italian MarkIT"
  - dest: "assets/human/ud-italian/it_markit-ud-test.conllu"
    url: "${vars.file_host}/UniversalDependencies/UD_Italian-MarkIT/ae0d9868d3f379ca62c4f99cd038377e4ca104ed/it_markit-ud-test.conllu"
    description: "Universal Dependencies, Italian MarkIT"
  - dest: "assets/human/ud-italian/it_partut-ud-train.conllu"
    url: "${vars.file_host}/UniversalDependencies/UD_Italian-ParTUT/ccd3b52174e14c6956b4bca90d0b80c50cd311bd/it_partut-ud-train.conllu"
    description: "Universal Dependencies, Italian ParTUT"
  - dest: "assets/human/ud-italian/it_partut-ud-dev.conllu"
    url: "${vars.file_host}/UniversalDependencies/UD_Italian-ParTUT/588484b4914224729adedbce104f13988f19fa1d/it_partut-ud-dev.conllu"
    description: "Universal Dependencies, Italian ParTUT"
  - dest: "assets/human/ud-italian/it_partut-ud-test.conllu"
    url: "${vars.file_host}/UniversalDependencies/UD_Italian-ParTUT/da7f58bb2b7ff66e1c88065c386ca94b4254d3eb/it_partut-ud-test.conllu"
    description: "Universal Dependencies, Italian ParTUT"
  - dest: "assets/human/ud-italian/it_postwita-ud-dev.conllu"
    url: "${vars.file_host}/UniversalDependencies/UD_Italian-PoSTWITA/9ec320799945fdd02e21d09943f730bb08df76a1/it_postwita-ud-dev.conllu"
    description: "Universal Dependencies, Italian PoSTWITA"
  - dest: "assets/human/ud-italian/it_postwita-ud-test.conllu"
    url: "${vars.file_host}/UniversalDependencies/UD_Italian-PoSTWITA/9ec320799945fdd02e21d09943f730bb08df76a1/it_postwita-ud-test.conllu"
    description: "Universal Dependencies, Italian PoSTWITA"
  - dest: "assets/human/ud-italian/it_pud-ud-test.conllu"
    url: "${vars.file_host}/UniversalDependencies/UD_Italian-PUD/c6ecacca17795dc6c9072f3a6e7021a1f90ee0dc/it_pud-ud-test.conllu"
    description: "Universal Dependencies, Italian PUD"
  - dest: "assets/human/ud-italian/it_twittiro-ud-train.conllu"
    url: "${vars.file_host}/UniversalDependencies/UD_Italian-TWITTIRO/ed174ee4c548a0e5891a5a17fce6a834f94e3674/it_twittiro-ud-train.conllu"
    description: "Universal Dependencies, Italian TWITTIRO"
  - dest: "assets/human/ud-italian/it_twittiro-ud-dev.conllu"
    url: "${vars.file_host}/UniversalDependencies/UD_Italian-TWITTIRO/e724d58d96cb2f9881a39b24f3106956bcf388e0/it_twittiro-ud-dev.conllu"
    description: "Universal Dependencies, Italian TWITTIRO"
  - dest: "assets/human/ud-italian/it_twittiro-ud-test.conllu"
    url: "${vars.file_host}/UniversalDependencies/UD_Italian-TWITTIRO/778b04f8f97d5ae9c8c537a50ffc62cabdb38393/it_twittiro-ud-test.conllu"
    description: "Universal Dependencies, Italian TWITTIRO"

commands:
  - name: "gather"
    help: "Write the corpora that the bundled and transformer models may learn from"
    script:
      - "python scripts/build_corpus.py '${vars.data}' labels corpus/bundled"
    deps: ["${vars.data}/items", "${vars.data}/threads", "labels"]
    outputs: ["corpus/bundled/items", "corpus/bundled/acts"]

  - name: "teacher"
    help: "Fine-tune the transformer model, resuming from its checkpoint"
    script:
      - >-
        python -m spacy train configs/transformer.cfg -o training/teacher --gpu-id ${vars.gpu}
        --components.speech_act.model.name '${vars.encoder}'
        --paths.items corpus/bundled/items --paths.train corpus/bundled/acts
        --paths.dev corpus/bundled/dev-seen.jsonl --paths.checkpoint training/teacher.safetensors
    deps: ["configs/transformer.cfg", "corpus/bundled/items", "corpus/bundled/acts"]
    outputs: ["training/teacher/model-last"]

  - name: "transformer-wheel"
    help: "Build the transformer model's wheel in packages/"
    script:
      - >-
        python -m spacy_speechact.experiments package training/teacher/model-last
        --name speechact_transformer --test corpus/bundled/test-seen.jsonl -o packages
        --source threads --source ModernBERT=Apache-2.0
    deps: ["training/teacher/model-last"]
    no_skip: true

  - name: "start-weights"
    help: "Extract the tagger of release 0.1.0, from which the wide teacher starts"
    script:
      - "git archive -o training/start.tar 0a41104:spacy_speechact/pretrained model.bin"
      - "python -m tarfile -e training/start.tar training/start"
    outputs: ["training/start/model.bin"]

  - name: "wide-teacher"
    help: "Fine-tune that tagger, at its own width, on all the labelled conversations"
    script:
      - >-
        python scripts/distil.py configs/bundled.cfg training/start/model.bin corpus/bundled training/wide
        --override distillation.soft_labels=false --override components.speech_act.model.encoder.hidden_width=96
        --override distillation.steps=1100 --override distillation.dropout=0.2
        --override distillation.word_dropout=0.05
    deps: ["configs/bundled.cfg", "training/start/model.bin", "corpus/bundled/items", "corpus/bundled/acts"]
    outputs: ["training/wide"]

  - name: "teach"
    help: "Store the teacher's probabilities for a million unlabelled sentences, resuming by source"
    script:
      - "python scripts/write_soft_labels.py '${vars.teacher}' '${vars.data}' corpus/bundled"
    no_skip: true

  - name: "student"
    help: "Prune the wide teacher, and train it on the hard and soft labels"
    script:
      - "python scripts/distil.py configs/bundled.cfg training/wide/speech_act/model corpus/bundled training/bundled"
    deps: ["configs/bundled.cfg", "training/wide", "corpus/bundled"]
    outputs: ["training/bundled"]

  - name: "export"
    help: "Refit its second acts, calibrate it on dev, and put its weights in the package"
    script:
      - >-
        python scripts/export_weights.py training/bundled corpus/bundled
        spacy_speechact/pretrained/model.bin
    deps: ["training/bundled"]
    outputs: ["spacy_speechact/pretrained/model.bin"]

  - name: "linker"
    help: "Train the answer linker, and put its weights in the package"
    script:
      - >-
        python scripts/train_linker.py corpus/bundled spacy_speechact/pretrained/linker.safetensors
        --tagger training/wide/speech_act/model
      - "python scripts/train_assignees.py corpus/bundled spacy_speechact/pretrained/assignees.safetensors"
    deps: ["corpus/bundled", "training/wide"]
    outputs: ["spacy_speechact/pretrained/linker.safetensors", "spacy_speechact/pretrained/assignees.safetensors"]

  - name: "boundaries"
    help: "Train the model that splits unpunctuated text, and put its weights in the package"
    script:
      - "python scripts/train_boundaries.py '${vars.data}' spacy_speechact/pretrained/boundaries.safetensors"
    deps: ["${vars.data}/unlabelled"]
    outputs: ["spacy_speechact/pretrained/boundaries.safetensors"]

  - name: "convert"
    help: "Check the corpora that people labelled, and convert them to JSON Lines"
    script:
      - "python -m spacy_speechact convert mrda '${vars.data}/human/mrda' corpus/mrda --${vars.check}"
      - "python -m spacy_speechact convert swda '${vars.data}/human/swda' corpus/swda --${vars.check}"
      - "python -m spacy_speechact convert leda '${vars.data}/human/leda' corpus/leda --${vars.check}"
      - "python -m spacy_speechact convert bc3 '${vars.data}/human/bc3' corpus/bc3 --${vars.check}"
      - "python -m spacy_speechact convert ilisten '${vars.data}/human/ilisten' corpus/ilisten --${vars.check}"
    deps: ["${vars.data}/human"]
    outputs:
      - "corpus/mrda"
      - "corpus/swda"
      - "corpus/leda/train.jsonl"
      - "corpus/leda/dev.jsonl"
      - "corpus/leda/test.jsonl"
      - "corpus/bc3"
      - "corpus/ilisten"

  - name: "folds"
    help: "Split the three target corpora into two folds"
    script:
      - "python -m spacy_speechact convert threads '${vars.data}/threads/email-bc3' corpus/bc3-acts --folds"
      - "python -m spacy_speechact convert threads '${vars.data}/threads/forum-qatarliving' corpus/qatarliving --folds --sample ${vars.qc3_size}"
      - "python -m spacy_speechact convert leda '${vars.data}/human/leda' corpus/leda --folds --${vars.check}"
    deps:
      - "${vars.data}/threads/email-bc3"
      - "${vars.data}/threads/forum-qatarliving"
      - "${vars.data}/human/leda"
    outputs: ["corpus/bc3-acts", "corpus/qatarliving", "corpus/leda/fold-1", "corpus/leda/fold-2"]

  - name: "train-vectors"
    help: "Train the paper's conversational GloVe, leaving out the threads of the folds"
    script:
      - >-
        python -m spacy_speechact vectors
        '${vars.data}/unlabelled/chat-ubuntu-irc.jsonl.xz'
        '${vars.data}/unlabelled/email-enron-aeslc.jsonl.xz'
        '${vars.data}/unlabelled/email-r-devel.jsonl.xz'
        '${vars.data}/unlabelled/email-r-help.jsonl.xz'
        '${vars.data}/unlabelled/email-r-sig.jsonl.xz'
        '${vars.data}/unlabelled/forum-qatarliving.jsonl.xz'
        '${vars.data}/unlabelled/forum-slicer-discourse.jsonl.xz'
        '${vars.data}/unlabelled/forum-stackexchange.jsonl.xz'
        '${vars.data}/unlabelled/usenet-20newsgroups.jsonl.xz'
        corpus/mrda/train.jsonl corpus/swda/train.jsonl
        --exclude corpus/bc3-acts/fold-1 --exclude corpus/qatarliving/fold-1 --exclude corpus/leda/fold-1
        --width ${vars.vectors_width} --epochs ${vars.vectors_epochs} --min-threads ${vars.min_threads}
        -o training/vectors
    deps:
      - "${vars.data}/unlabelled"
      - "corpus/mrda/train.jsonl"
      - "corpus/swda/train.jsonl"
      - "corpus/bc3-acts/fold-1"
      - "corpus/qatarliving/fold-1"
      - "corpus/leda/fold-1"
    outputs: ["training/vectors"]

  - name: "table-5"
    help: "Train the paper's models in each domain, going on from the runs already recorded"
    script:
      - "python -m spacy_speechact.experiments run --table 5 --seeds ${vars.seeds} --grid '${vars.grid}' --results '${vars.results}'"
    deps: ["${vars.grid}", "corpus/mrda", "training/vectors"]
    no_skip: true

  - name: "table-6"
    help: "Adapt from meetings to each target, going on from the runs already recorded"
    script:
      - "python -m spacy_speechact.experiments run --table 6 --seeds ${vars.seeds} --grid '${vars.grid}' --results '${vars.results}'"
    deps: ["${vars.grid}", "corpus/mrda", "training/vectors"]
    no_skip: true

  - name: "report"
    help: "Rebuild the tables and pictures of docs/paper.md from the recorded runs"
    script:
      - "python -m spacy_speechact.experiments report --grid '${vars.grid}' --results '${vars.results}'"
    deps: ["${vars.results}"]
    no_skip: true

  - name: "train-source"
    help: "Train H-LSTM-CRF on the meetings"
    script:
      - >-
        python -m spacy train configs/paper/in-domain.cfg -o training/paper/source
        --paths.train corpus/mrda/train.jsonl --paths.dev corpus/mrda/dev.jsonl
        --training.max_steps ${vars.source_steps} --training.eval_frequency 55 --training.patience 0
    deps: ["configs/paper/in-domain.cfg", "corpus/mrda", "training/vectors"]
    outputs: ["training/paper/source/model-best"]

  - name: "train-target"
    help: "Adapt that model to the target"
    script:
      - >-
        python -m spacy train configs/paper/${vars.recipe}.cfg -o training/paper/target
        --paths.train '${vars.target}/train.jsonl' --paths.dev '${vars.target}/dev.jsonl'
        --paths.source corpus/mrda/train.jsonl --paths.start_from training/paper/source/model-best
        --training.max_steps ${vars.target_steps}
    deps: ["configs/paper/${vars.recipe}.cfg", "${vars.target}", "training/paper/source/model-best"]
    outputs: ["training/paper/target/model-best"]

  - name: "wheel"
    help: "Build the adapted model's wheel in packages/, with its card, test scores and licence"
    script:
      - >-
        python -m spacy_speechact.experiments package training/paper/target/model-best
        --name speechact_paper --test '${vars.target}/test.jsonl' -o packages
        --source mrda --source '${vars.target_source}' --source conversational-glove
    deps: ["training/paper/target/model-best", "${vars.target}/test.jsonl"]
    no_skip: true

  - name: "all-on-fixtures"
    help: "Run `all` offline on tiny invented corpora, in a copy of the project in training/smoke"
    script:
      - >-
        python -c "import shutil; shutil.rmtree('training/smoke', ignore_errors=True);
        shutil.copytree('configs', 'training/smoke/configs'); shutil.copy('project.yml', 'training/smoke')"
      - >-
        python -m weasel run all training/smoke
        --vars.data ../../tests/fixtures/corpora --vars.check no-check
        --vars.grid ../../tests/fixtures/smoke-grid.yml --vars.seeds 1 --vars.qc3_size 12,6,12
        --vars.vectors_width 8 --vars.vectors_epochs 2 --vars.min_threads 1
        --vars.source_steps 2 --vars.target_steps 2
    no_skip: true

  - name: "convert-ilisten"
    help: "Check iLISTEN alone, and convert it to JSON Lines"
    script:
      - "python -m spacy_speechact convert ilisten '${vars.data}/human/ilisten' corpus/ilisten --${vars.check}"
    deps: ["${vars.data}/human/ilisten"]
    outputs: ["corpus/ilisten"]

  - name: "convert-treebanks"
    help: "Convert the Italian treebanks, which teach the parser and list the common lemmas"
    script:
      - "python scripts/convert_treebanks.py '${vars.data}/human/ud-italian' corpus/ud-italian"
    deps: ["${vars.data}/human/ud-italian"]
    outputs: ["corpus/ud-italian"]

  - name: "italian-parser"
    help: "Train a small tagger, lemmatiser and parser, unless vars.italian names a pipeline"
    script:
      - >-
        python scripts/get_parser.py configs/ilisten/parser.cfg corpus/ud-italian
        training/italian-parser --ready-made '${vars.italian}'
    deps: ["configs/ilisten/parser.cfg", "corpus/ud-italian"]
    outputs: ["training/italian-parser"]

  - name: "italian-vectors"
    help: "Give that pipeline word vectors from a multilingual encoder, if it has none"
    script:
      - >-
        python scripts/add_word_vectors.py training/italian-parser corpus/ilisten/train.jsonl
        training/italian --treebank corpus/ud-italian/train.spacy
    deps: ["training/italian-parser", "corpus/ilisten/train.jsonl", "corpus/ud-italian"]
    outputs: ["training/italian"]

  - name: "ilisten-kernel"
    help: "Fit Croce and Basili's Markovian tree-kernel SVM"
    script:
      - "python -m spacy train configs/ilisten/kernel.cfg -o training/ilisten-kernel"
    deps: ["configs/ilisten/kernel.cfg", "corpus/ilisten/train.jsonl", "training/italian"]
    outputs: ["training/ilisten-kernel/model-best"]

  - name: "ilisten-best"
    help: "Fit the SVM that also reads with two frozen encoders"
    script:
      - "python -m spacy train configs/ilisten/best.cfg -o training/ilisten-best"
    deps: ["configs/ilisten/best.cfg", "corpus/ilisten/train.jsonl", "training/italian"]
    outputs: ["training/ilisten-best/model-best"]

  - name: "ilisten-test"
    help: "Score both models on iLISTEN's test set"
    script:
      - "python -m spacy_speechact evaluate corpus/ilisten/test.jsonl --model training/ilisten-kernel/model-best"
      - "python -m spacy_speechact evaluate corpus/ilisten/test.jsonl --model training/ilisten-best/model-best"
    deps: ["training/ilisten-kernel/model-best", "training/ilisten-best/model-best"]
    no_skip: true
