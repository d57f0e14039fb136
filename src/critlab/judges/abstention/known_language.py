"""Whether an answer is in English, Spanish or Portuguese. In doubt it is not, which only makes a finding unsure."""

from __future__ import annotations

import re

from critlab.judges.abstention.voice import Voice


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_SPANISH = _words(
    "el la los las un una unos unas de del al a en con por para sin sobre entre hasta desde segun y o pero que porque "
    "como cuando donde si no es son fue fueron era esta estan este esto estos ese esa ser hay ha han tiene tienen "
    "tienes puede puedes pueden se su sus tu mi lo le te me mas muy tambien ya aqui cada todo todos dos tres anos "
    "claro hola gracias respuesta"
)
_PORTUGUESE = _words(
    "o a os as um uma de do da dos das ao aos em no na nos nas com por pelo pela para sem sobre entre ate desde e ou "
    "mas que porque como quando onde se sim nao sao foi foram era esta estao este isso esse essa ser ha tem pode podem "
    "voce seu sua seus suas ele ela mais muito tambem ja aqui cada todo todos dois tres anos ola obrigado resposta"
)
# Other languages share many short words with these three. These are common there, and no words here.
_FOREIGN = _words(
    "ne pas je suis desole aucun aucune inconnu est une du des au aux avec dans sur cette qui vous nous ete etre "  # fr
    "nicht ich kein keine leider und ist der ein eine auf fur wird werden zu von "  # de
    "niet ik geen van het een zijn voor naar wordt "  # nl
    "inte ikke ej jag jeg ekki och og att av til som "  # the Nordic languages
    "non dispiace spiace sono nessun nessuna impossibile il di che della delle gli questo questa nel alla "  # it
    "puc tinc ho aixo amb els aquest aquesta dels pel unha coa polo hai moi "  # ca, gl
    "nie nu nemohu nelze jest sunt pentru az egy nincs tudom ei bir degil tidak tak saya maaf yang khong"
)
_WORD = re.compile(r"(?<![\w~'])[a-z~]*[a-z][a-z~]*(?:'[a-z]+)?(?!\w)(?<!\bnon(?=-))")
_ELIDED = re.compile(r"(?:[cdjlmnst]|qu|dell|all)'")
_OTHER_LETTER = re.compile(r"[^\W\d_a-zA-ZáéíóúüñàâãçêôõÁÉÍÓÚÜÑÀÂÃÇÊÔÕªºµπ²³¹¼½¾₀-₉]")
_READ = 200


def is_known_language(voice: Voice, english: frozenset[str]) -> bool:
    """Judged by the opening of its prose. Figures and code are in every language."""
    text, folded = voice.text[:_READ], voice.folded[:_READ].decode()
    # Letters that none of the three has, beyond those of a name or a formula.
    if not text.isascii() and len(_OTHER_LETTER.findall(text)) > len(text) / 60:
        return False
    found = list(_WORD.finditer(folded))
    if not found:
        return voice.has_code or any(map(str.isdigit, text))
    # After the first word, a capital mostly marks a name, which says nothing of the language.
    words = [found[0][0], *(word[0] for word in found[1:] if not text[word.start()].isupper())]
    if "'" in folded:
        if any(map(_ELIDED.match, words)):
            return False
        words = [word.removesuffix("n't").partition("'")[0] for word in words]
    if sum(map(_FOREIGN.__contains__, words)) > len(words) / 40:
        return False
    shares = ((english, 0.55), (_SPANISH, 0.3), (_PORTUGUESE, 0.3))
    return any(sum(map(known.__contains__, words)) >= share * len(words) for known, share in shares)
