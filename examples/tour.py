"""Segment, generate and score with a synthesis run: python examples/tour.py RUN"""

import sys

import kireme

SENTENCES = [
    "今日は天気がいいので、公園を散歩しました。",
    "この寺は鎌倉時代に建てられたと伝えられている。",
    "駅の近くで朝食付きのホテルを探しています。",
]

run = sys.argv[1]
model = kireme.load(run)
stages = {stage: kireme.load(run, stage=stage) for stage in ("entropy", "boundary")}
stages["word"] = model

print("Each stage's cuts")
for sentence in SENTENCES:
    for stage, segmenter in stages.items():
        print(f"  {stage:<9}", " ".join(segmenter.segment(sentence)))
    print()

print("Generated text")
for text in model.generate_batch(
    ["京都の", "週末は", "ホテルの"], temperature=0.7, top_p=0.9, seed=0
):
    print(" ", text)

print("\nSurprisal in bits")
print(" ", "  ".join(f"{word} {bits:.1f}" for word, bits in model.score(SENTENCES[0])))
