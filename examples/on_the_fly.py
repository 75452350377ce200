"""Train on fresh paths in every epoch, with no file. It needs PyTorch.

The model is a toy: from a text's first words it guesses to which side the path first turns. Put
your own in its place, and "train" in the place of "demo".
"""

import math
from zlib import crc32

import torch
from torch.utils.data import DataLoader

import pathgen

data, BUCKETS = pathgen.Data(), 512


def tensors(episodes: list[pathgen.Episode]) -> tuple[torch.Tensor, torch.Tensor]:
    words, goes_right = [], []
    for episode in episodes:
        scan = data.scan(episode.scan)
        start, first = scan.positions[[scan.node_of[name] for name in episode.path[:2]]]
        bearing = math.atan2(*(first - start)[:2])
        words.append(
            [crc32(word.encode()) % BUCKETS for word in episode.instructions[0].split()[:3]]
        )
        goes_right.append(math.sin(bearing - episode.heading) > 0)
    return torch.tensor(words), torch.tensor(goes_right).long()


if __name__ == "__main__":
    torch.manual_seed(0)
    model = torch.nn.EmbeddingBag(BUCKETS, 2)
    optimizer = torch.optim.Adam(model.parameters(), lr=0.1)
    for epoch in range(3):
        paths = pathgen.sample("demo", 500, instructions=1, seed=epoch, data=data)
        correct = 0
        for words, sides in DataLoader(paths, 16, shuffle=True, num_workers=2, collate_fn=tensors):
            scores = model(words)
            torch.nn.functional.cross_entropy(scores, sides).backward()
            optimizer.step()
            optimizer.zero_grad()
            correct += int((scores.argmax(dim=1) == sides).sum())
        print(f"epoch {epoch}: {correct / len(paths):.0%} correct")
