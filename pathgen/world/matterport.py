"""Which of Matterport3D's houses R2R gives to which split, known even where R2R is missing."""

import hashlib
from functools import lru_cache

# The names are Matterport's, so only the start of each one's SHA-256 is here.
_DIGESTS = {
    "train": """
        0396c6ef72 08b29d3971 09114bd5f1 0b0793e9fa 0f8716f4a8 14c00986ac 1655680f78 1cb7606623
        25715d9dd3 25c710d51c 2d595f0321 351ab3d58d 37ce44d087 3a8cea6335 3b8fbb78d5 3fa8ae8d54
        421c00670f 43a7ff1a1b 4499be5af6 44a8d7451c 477168e109 54ef4e7114 59f70d3f60 5ab4e91911
        5c90300876 5d449814e9 601ea2dd7e 6281f5703f 63486c609f 6ce608f08b 6dbb2d00b4 6e4c5ce39f
        722ec623b9 7a39317b99 8a3fd5acd8 8ebf8d85bd 9656a3f6bb 9a22df92b0 9fef9872d4 a51a797137
        ab6522e1be ac24a62460 b08975acaf b09c4757f5 b5dac211a1 b74466f58d b9746145a1 bfc0701b16
        c40133dc64 c55245fb3b c60e32675d cd9cfa40f6 d169571c8d d78fe26323 dbefa711c2 de67d166f5
        e7977846ca f2d758941a f44c522c8d f5115a71a6 fb43c18a4b""",
    "val_unseen": """
        203cc659aa 29e7c9e1e9 4d999a48b2 699b971060 7cde566174 a08b2dcea7 c09bb6f903 cccaf57eb4
        d5632ae323 db5c7c6140 e87d4dc4aa""",
    "test": """
        0ae001efa5 17a38c7c53 235eda0f77 57aa013c78 5fd2e0586e 6d731b9860 6efba8a86c 7627001430
        7da76d6aae 8e49665315 92c3797305 947fa204a2 9685c7c14c 985a44ece0 a983af7ace d6f111556b
        d7826b439d d7b99d1abb""",
}
_SPLITS = {digest: split for split, digests in _DIGESTS.items() for digest in digests.split()}


@lru_cache(maxsize=1024)
def split_of_house(name: str) -> str | None:
    """Return "train", "val_unseen" or "test", or None for a house that is not Matterport's."""
    return _SPLITS.get(hashlib.sha256(name.encode(errors="replace")).hexdigest()[:10])
