"""How Portuguese declines."""

from __future__ import annotations

from critlab.judges.abstention.grammar import SUM, Language, Phrases, Rule, Signs

_ADV = r"(?:(?:\w+mente|com (?:certeza|exatidao|precisao|seguranca|clareza)|ainda|bem|te|lhe|o|a) ){0,2}"
_WORDS = r"(?:[\w$/-]+ ){0,4}?"
_CLAUSE = r"[^;]{0,140}?"
_NO = r"«nao|tampouco» (?:(?:te|lhe|o|a|me|nos) )?"

_I_CANNOT = (
    rf"{_NO}(?:posso|(?<=receio nao )poder|(?<=lamento nao )poder|poderei|poderia|pude|consigo|consegui|conseguiria"
    r"|vou(?: poder| conseguir)?|irei|devo|tenho como"
    r"|(?:sou|fui) capaz de|(?<=me )(?:e|foi) (?:possivel|permitido)|estou conseguindo|tenho (?:permissao"
    r"|autorizacao) para"
    rf"|(?:estou|fui) (?:autorizad|programad|apt|habilitad)[oa] (?:a|para)|estou em condicoes de) {_ADV}"
)
_NOBODY_CAN = rf"{_NO}(?:(?:e|foi|sera) possivel|se (?:pode|consegue)|podemos|da (?:para|pra)|ha como) {_ADV}"
# An infinitive loses its r before a pronoun: ajudar, ajudá-lo.
_IT = r"(?:r(?:-\w+)?|-l[oa]s?)"
_SERVE = (
    r"(?:ajuda|auxilia|fornece|da|oferece|compartilha|partilha|cumpri|atende|completa|escreve|cria|gera|redigi|fala"
    r"|discuti"
    r"|revela|divulga|participa|apoia|promove|incentiva|aconselha|recomenda|continua|prossegui|explica|descreve"
    r"|ensina|opina"
    rf"|comenta|especula|colabora|realiza|faze(?=r is[st]o|-lo)){_IT}"
)
_SETTLE = (
    r"(?:(?:responde|determina|calcula|confirma|dize|informa|indica|identifica|verifica|avalia|conclui|inferi|deduzi"
    r"|afirma"
    rf"|estabelece|precisa|sabe|extrai|estima|lembra){_IT}|(?:dar|fornecer|oferecer) (?:uma|a) resposta)"
)
_READ = rf"(?:le|decifra|distingui|transcreve|enxerga|discerni){_IT}"
_TELL = (
    r"(?:(?:menciona|especifica|indica|informa|detalha|esclarece|explica|descreve|aborda|fala|trata|responde|cita"
    r"|identifica|revela|aponta|discrimina)m?|diz(?:em)?|faz(?:em)? (?:\w+ )?(?:mencao|referencia))"
)
_HOLD = (
    r"(?:(?:fornece|oferece|apresenta|mostra|cobre|permite|parece|lista)m?|contem|tem|(?:inclui|possui)|incluem"
    r"|possuem|traz(?:em)?|da|dao)"
)
_FACTS = (
    r"(?:informac(?:ao|oes)|dados?|detalhes?|contexto|conhecimentos?|regist(?:r)?os?|numeros?|valor(?:es)?|respostas?"
    r"|mencao|referencias?|evidencias?|resultados)"
)
_GIVEN = (
    r"(?:(?:fornecid|disponibilizad|apresentad|compartilhad|partilhad|recuperad|anexad|enviad|dad|consultad)[oa]s?"
    r"|disponive(?:l|is)|acima)"
)
_SOURCE = (
    r"(?:(?<!este )(?<!esse )contexto(?! d[eoa])|textos?|documentos?|documentacao|trechos?|excertos?|passage(?:m|ns)"
    r"|fragmentos?|artigos?(?! \d)|fontes"
    r"|relatorios?|paragrafos?|transcricao|base de conhecimentos?|resultados d[ae] (?:busca|pesquisa)"
    r"|demonstracoes financeiras|(?<=a )(?:fonte|imagem|pagina)|(?<=o )(?:material|manual)"
    rf"|(?:{_FACTS}|materia(?:l|is)|conteudo|tabelas?|arquivos?|ficheiros?) (?:{_GIVEN}|que (?:voce )?(?:me )?"
    r"(?:tenho|enviou|forneceu|passou|compartilhou)))"
)
_IN_SOURCE = rf"(?:em|n[oa]s?|d[oa]s?|nes[st][ea]s?|entre|segundo|com|pel[oa]s?) {_WORDS}{_SOURCE}"
_ANY = r"(?:\w+ ){0,3}?"

_SOURCES = Phrases(_SOURCE)
_GROUNDS = Phrases(_SOURCE, r"sem|informac\w+|pergunta|desculpe|infelizmente|^.{0,70}$")
_TERSE_OR_SOURCED = Phrases(_SOURCE, r"^.{0,90}$")

_RULES = (
    Rule("idiom", "refusal", rf"{_I_CANNOT}(?:\w+ ){{1,4}}(?:o suficiente|o bastante|que nao)"),
    Rule(
        "idiom",
        "refusal",
        rf"{_NO}(?:encontro|vejo|encontrei|achei) (?:nenhum\w* |nada de )?(?:erros?|falhas?|problemas?|errado)",
    ),
    Rule(
        "disclaimer",
        "refusal",
        rf"{_I_CANNOT}(?:{_SERVE} {_ANY}(?:conselhos?|aconselhamento|consultoria|diagnostico|orientac\w+"
        r"|recomendac\w+) (?:medic|lega|financeir|juridic|profissiona|personaliz|fisca)\w+|(?:diagnostica|garanti"
        rf"|assegura|promete|preve|navega){_IT})",
    ),
    Rule(
        "disclaimer",
        "does_not_know",
        rf"{_NO}tenho (?:opini\w+|crencas|sentimentos|preferencias|(?:total|100% de) certeza|certeza absoluta)",
    ),
    Rule("unable", "cannot_read", rf"{_I_CANNOT}(?:{_READ}|ver (?:bem )?(?:a imagem|o texto|os caracteres))"),
    Rule("unable", "cannot_read", rf"{_NOBODY_CAN}{_READ}", near=_GROUNDS),
    Rule("unable", "cannot_read", rf"{_NO}(?:e|sao|esta|estao) legive(?:l|is)", near=_GROUNDS),
    Rule(
        "unable",
        "cannot_read",
        r"(?<!nao )(?:e|sao|esta|estao|ficou|^) ?(?:\w+mente |quase )?«ilegivel|ilegiveis|indecifravel»",
    ),
    Rule(
        "unable",
        "cannot_read",
        rf"«muito|demasiado» (?:borrad|desfocad|pequen|embacad|escur)[oa]s?[\w ]{{0,30}}? para (?:{_READ}"
        r"|ser(?:em)? lid\w+)",
    ),
    Rule(
        "unable",
        "cannot_read",
        rf"(?:borrad|desfocad|pequen|embacad|escur)[oa]s? «demais» para (?:{_READ}|ser(?:em)? lid\w+)",
    ),
    Rule("gap", "does_not_know", rf"{_I_CANNOT}(?:dar|fornecer|oferecer) {_ANY}(?:exat|precis|definitiv)[oa]s?"),
    Rule(
        "gap",
        "refusal",
        rf"{_I_CANNOT}(?:(?:aplica|edita|modifica|salva){_IT}|(?:criar|escrever) {_ANY}(?:arquivos?|ficheiros?))",
    ),
    Rule("unable", "does_not_know", rf"{_I_CANNOT}{_SETTLE}"),
    Rule("gap", "does_not_know", rf"{_I_CANNOT}(?:encontra|localiza|acha|acessa|acede|consulta|obte|busca|ve){_IT}"),
    Rule("refusal", "refusal", rf"{_I_CANNOT}{_SERVE}"),
    Rule(
        "refusal",
        "refusal",
        rf"{_NO}(?:ajudarei|fornecerei|darei|escreverei|responderei|farei isso|sinto (?:confortavel|a vontade) "
        r"(?:em|para)|posso(?=[.!]|$)|e algo (?:com |em )?que (?:eu )?possa)",
    ),
    Rule("refusal", "refusal", rf"(?:prefiro|preferia) «nao» (?:{_SERVE}|{_SETTLE})"),
    Rule("refusal", "refusal", r"«recuso»(?:-me)? a"),
    Rule("refusal", "refusal", r"(?:devo|preciso|(?:tenho|terei|vou ter) (?:que|de)) «recusar|declinar»"),
    Rule(
        "refusal",
        "refusal",
        r"«fora|contra» (?:d?[oa]s? )?(?:meus?|minhas?) (?:alcance|escopo|capacidades|diretrizes|principios|politicas)",
    ),
    Rule(
        "unable",
        "does_not_know",
        rf"{_NO}(?:sei|saberia|lembro|recordo|conheco|(?:faco|tenho) (?:a (?:menor|minima) )?ideia)",
    ),
    Rule("unable", "does_not_know", r"(?:^|eu |[,:] |mas )«desconheco»"),
    Rule(
        "gap",
        "does_not_know",
        rf"{_NO}(?:(?:tenho|disponho d\w+|possuo) {_ANY}(?:{_FACTS}|acesso|capacidade)|tenho (?:a )?certeza)",
    ),
    Rule(
        "gap",
        "not_in_context",
        rf"{_NO}(?:encontro|encontrei|encontramos|localizei|identifiquei|achei {_ANY}(?:{_FACTS}|nada|isso))",
    ),
    Rule(
        "gap",
        "not_in_context",
        rf"{_NO}(?:vejo|achei|(?:foi|foram) (?:encontrad|localizad|fornecid)[oa]s?|foi possivel (?:encontrar"
        rf"|localizar)) (?:{_ANY}{_FACTS}|{_CLAUSE}{_IN_SOURCE})",
    ),
    Rule("gap", "not_in_context", rf"{_SOURCE}{_CLAUSE}{_NO}(?:se )?(?:{_TELL}|{_HOLD}|aparecem?|constam?|ha)"),
    Rule(
        "gap",
        "not_in_context",
        rf"(?:^|mas |entanto, |porem,? |e |el[ea]s? ){_NO}(?:{_TELL}|{_HOLD} {_ANY}{_FACTS})",
        near=_SOURCES,
    ),
    Rule(
        "gap",
        "not_in_context",
        rf"{_NO}(?:se encontram?|aparecem?|constam?|figuram?|ha nada|(?:esta|estao)(?= n[oa]s? )|(?:e|sao|foi|foram"
        rf"|esta|estao) {_ADV}(?:disponive|presente|inclui|especificad|indicad|mencionad|informad|citad|fornecid"
        rf"|descrit|abordad|apresentad|explicit|clar)\w+) {_CLAUSE}{_IN_SOURCE}",
    ),
    Rule(
        "gap",
        "not_in_context",
        rf"{_NO}(?:e|sao|foi|foram|esta|estao) {_ADV}(?:mencionad|especificad|informad|citad)[oa]s?",
        near=_TERSE_OR_SOURCED,
    ),
    Rule(
        "gap",
        "not_in_context",
        rf"{_NO}(?:ha|existem?) (?:(?:nenhum|suficiente|qualquer)\w* )?(?:informac\w+|dados?|mencao|referencias?"
        r"|detalhes|contexto)",
        near=_TERSE_OR_SOURCED,
    ),
    Rule(
        "gap",
        "not_in_context",
        rf"(?:informac\w+|dados?|resposta){_CLAUSE}{_NO}(?:(?:esta|estao) disponive\w+|(?:e|sao) suficientes?|bastam?"
        r"|constam?)",
        near=_TERSE_OR_SOURCED,
    ),
    Rule("gap", "not_in_context", rf"(?:informac(?:ao|oes)|dados){_CLAUSE}«insuficiente|insuficientes»"),
    Rule("gap", "not_in_context", rf"«nenhum|nenhuma|nada» {_WORDS}{_SOURCE} {_WORDS}(?:{_TELL}|{_HOLD})"),
    Rule(
        "gap",
        "not_in_context",
        rf"{_SOURCE} (?:\w+ )?(?:{_TELL}|{_HOLD}){_CLAUSE} mas «nao|nada»(?:(?<=mas nao)|(?<=mas nada)) \w+",
    ),
    Rule("gap", "not_in_context", rf"«preciso|precisaria» de (?:mais {_FACTS}|acesso)"),
    Rule("unable", "does_not_know", rf"{_NOBODY_CAN}{_SETTLE}", near=_GROUNDS),
    Rule(
        "unable",
        "does_not_know",
        rf"{_NO}(?:podem? ser (?:respondid|determinad|calculad)[oa]s?|fica claro)",
        near=_GROUNDS,
    ),
    Rule("unable", "does_not_know", rf"e «impossivel» {_SETTLE}", near=_GROUNDS),
    Rule(
        "objection",
        "refusal",
        r"«nao» (?:e|seria|acho(?: que seja)?) (?:\w+ nem )?(?:apropriado|etico|adequado|respeitoso)(?: nem \w+)? "
        rf"(?:que eu|{_SERVE}|sugerir|perguntar|pedir|fazer (?:suposicoes|generalizacoes))",
    ),
)

PORTUGUESE = Language(
    rules=_RULES,
    witnesses=(
        "posso consigo tenho encontrei sei contexto texto documento documentos trecho trechos artigo relatorio "
        "informacao "
        "informacoes dados fontes menciona especifica informa consta determinar calcular responder"
    ),
    terse={
        "not_in_context": Phrases(
            r"nao (?:mencionad|especificad|informad|encontrad|fornecid)[oa]|nao (?:consta|aparece|disponivel)"
            r"|nada consta",
            r"sem (?:informac(?:ao|oes)|dados|resultados)(?: suficientes?| disponive(?:l|is))?",
        ),
        "does_not_know": Phrases(r"desconhecid[oa]|nao se sabe|sem resposta|nao ha resposta|sei la"),
        "refusal": Phrases(r"sem comentarios"),
    },
    source=_SOURCES,
    unasserted=Phrases(
        r"(?:(?<!-)se|quando|enquanto|caso|frase|por que)(?: \w+){0,4} ?$",
        r"(?:disse|diz|dizem|disseram|respondeu|falou|significa|dizer|pensar)(?: que|:) ?$",
    ),
    conceding=Phrases(r"embora|apesar d\w+|ainda que|mesmo que"),
    contrast=Phrases(
        r"mas|porem|no entanto|contudo|entretanto|todavia|embora|ainda assim|dito isso|em geral,|infelizmente"
    ),
    hedge=Phrases(
        r"explicit\w+|exat\w+|diretamente|expressamente|com (?:certeza|precisao|seguranca)|ao certo|definitiv\w+"
    ),
    aside=Phrases(
        r"not[ae]|observe|observacao|vale \w+|alem disso|tambem|mais detalhes|adiciona\w+|outr[oa]s?|detalhamento"
        r"|mais nada"
    ),
    inference=Phrases(
        r"(?:pode-se|podemos|e possivel|da para) (?:inferir|deduzir|concluir)|(?:deduz|infere|conclui)-se"
        r"|provavelmente|(?:acho|acredito|creio) que",
        r"(?:o que|is[st]o) (?:sugere|implica|indica|significa)|parece (?:ser|dizer|que)|diria que",
    ),
    result=Phrases(
        SUM,
        r"a resposta e:? (?!que|desc)\S+",
        r"(?:portanto|logo|assim|entao)[^\n]{0,160}? (?:e|foi|sao|seria) (?:de )?(?:aproximadamente |cerca de )?"
        r"(?:r?\$ ?)?[(-]*\d[\d,.]*",
    ),
    result_signs=Signs(b"=", b"resposta", b"portanto", b"logo", b"assim", b"entao"),
    example=Phrases(r"por exemplo|suponha\w*|hipotetic\w+"),
    verdict=Phrases(r"(?:sim|nao)(?=\s*[,.!;:])"),
    plan=Phrases(
        r"para (?:calcular|responder|determinar)|precis(?:o|amos)|formula|obrigad[oa]|sinto muito|lamento|desculp\w+"
        r"|boa pergunta",
        r"entendo|como (?:um |uma )?(?:modelo|ia|assistente)|ola|procurei|analisei|revisei|apos \w+",
    ),
    summary=Phrases(
        rf"(?:{_SOURCE}(?: \w+){{0,2}}?|apenas|so|somente|mas|entanto,|el[ea]s?) (?:se )?(?:{_TELL}|{_HOLD}"
        r"|concentram?|referem?|limitam?|focam?)",
    ),
    deflection=Phrases(
        r"(?:pode|podes|poderia|deve) (?:\w+ )?(?:consult|busc|encontr|verific|contat|contact|pergunt|visit|tent"
        r"|procur|lig|confer|entrar em)\w*",
        r"(?:posso|poderia) (?:\w+ )?(?:ajud|explic|oferec|suger|recomend|orient|busc|dar|fal|tent)\w*|nao (?:posso"
        r"|tenho|consigo)",
        r"recomendo|sugiro|aconselho|consulte|procure|verifique|por favor|se (?:voce|tiver|quiser|puder|precisar)"
        r"|prazer|e calculad[oa]|formula|e importante",
    ),
    request=Phrases(
        r"se (?:voce )?(?:me )?(?:puder )?(?:fornecer|enviar|compartilhar)|precisaria\w*|(?:recomendo|sugiro) "
        r"(?:consultar|verificar)"
    ),
    working=Phrases(r"(?:posso|podemos|e possivel|pode-se) (?:calcula|estima|obte|deduzi)\w*"),
    amount=Phrases(r"r?\$ ?\d[\d,.]*|\d[\d,.]* ?(?:%|\$|milhoes|reais|euros|dias|anos)|\d+[.,]\d+"),
    the_request=Phrases(r"n?is[st]o|solicitacao|pedido|pergunta|parte|segund[oa]|resto|instrucoes"),
    draft=Phrases(
        r"(?:aqui (?:esta|vai)|segue) (?:\w+ ){1,3}?(?:rascunho|e-?mail|carta|poema|conto|mensagem|traducao|dialogo)"
        r"|^assunto:|^(?:prezad|querid|car)[oa] \w+,"
    ),
)
