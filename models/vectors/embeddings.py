"""Where a window's word vectors come from. They outlive a refresh, since training is dear."""

from termsieve.errors import ConfigError
from termsieve.models.vectors.lsa import lsa
from termsieve.models.vectors.skipgram import SkipGram
from termsieve.models.vectors.table import Vectors, WindowText, WordVectors


class Embeddings:
    """With `pretrained`, nothing is trained. With `background`, no call waits for skip-gram."""

    def __init__(self, pretrained: WordVectors | None = None, background: bool = False) -> None:
        self.pretrained = pretrained
        self._skipgram = SkipGram(background)
        self._lsa: WordVectors | None = None
        self._stale_at = 0

    @property
    def checksum(self) -> str | None:
        return self.pretrained.checksum if self.pretrained else None

    def awaits_refresh(self, arrived: int) -> bool:
        """Whether training in the background has news that no other refresh would soon bring."""
        return self._skipgram.awaits_refresh(arrived)

    def collect(self) -> None:
        """Call at each refresh, since one that asks for no vectors would stay due."""
        self._skipgram.collect()

    def forget(self) -> None:
        """Have LSA start again. Skip-gram needs no telling, since it follows the new text."""
        self._lsa = None

    def of(self, window: WindowText) -> Vectors:
        """The file's; or LSA's, made anew once the window has doubled or half has turned over."""
        if self.pretrained:
            return self.pretrained.of(window.terms.keys)
        if window.settings.vectors.file:
            raise ConfigError("vectors.file: the learner was not given this file's vectors")
        if not self._lsa or window.arrived >= self._stale_at:
            terms, values = lsa(window)
            self._lsa = WordVectors(window.terms.keys[terms], values)
            life = min(window.size, window.settings.window.documents // 2)
            self._stale_at = window.arrived + life
        return self._lsa.of(window.terms.keys)

    def skipgram(self, window: WindowText) -> Vectors:
        """The file's, or else skip-gram's. LSA's stand in while that is far behind."""
        if self.pretrained or window.settings.vectors.file:
            return self.of(window)
        return self._skipgram.of(window) or self.of(window)
