"""How Spanish declines."""

from __future__ import annotations

from critlab.judges.abstention.grammar import SUM, Language, Phrases, Rule, Signs

_ADV = r"(?:(?:\w+mente|con (?:certeza|exactitud|precision|seguridad|claridad)|aun|todavia|bien) ){0,2}"
_WORDS = r"(?:[\w$/-]+ ){0,4}?"
_CLAUSE = r"[^;]{0,140}?"
_NO = r"«no|tampoco» (?:(?:te|le|les|os|lo|la|me|nos) ){0,2}"
_IT = r"(?:te|le|les|os|lo|la|telo|selo)?"

_CANNOT = (
    rf"{_NO}(?:puedo|podre|podria|pude|he podido|consigo|consegui|logro|logre|he logrado|alcanzo a|voy a(?: poder)?"
    r"|debo"
    r"|(?:soy|fui|he sido) capaz de|(?:es|resulta|ha sido|fue) posible|tengo permitido|esta permitido"
    r"(?<=me esta permitido)"
    rf"|estoy (?:autorizad|programad|capacitad|disenad)[oa] (?:a|para)|estoy en (?:condiciones|posicion) de) {_ADV}"
)
_I_CANNOT = _CANNOT.replace("|(?:es|resulta|ha sido|fue) posible", "|(?<=me )(?:es|resulta) posible")
_SERVE = (
    r"(?:ayudar|asistir|proporcionar|dar|ofrecer|brindar|facilitar|compartir|cumplir|completar|escribir|crear|generar"
    r"|redactar|hablar|discutir|revelar|divulgar|participar|apoyar|promover|fomentar|aconsejar|recomendar|continuar"
    r"|seguir con"
    rf"|explicar|describir|ensenar|opinar|comentar|especular|atender|colaborar|hacer(?=lo| eso| esto)|realizar){_IT}"
)
_SETTLE = (
    r"(?:responder|contestar|determinar|calcular|confirmar|decir|indicar|identificar|verificar|evaluar|concluir|inferir"
    rf"|deducir|establecer|precisar|saber|extraer|estimar|recordar|(?:dar|proporcionar|ofrecer){_IT} (?:una"
    rf"|la) respuesta){_IT}"
)
_READ = rf"(?:leer|descifrar|distinguir|transcribir|discernir){_IT}"
_TELL = (
    r"(?:menciona|especifica|dice|indica|detalla|aclara|precisa|explica|describe|aborda|habla|trata|responde|senala"
    r"|identifica|revela|informa|desglosa|hace(?=n? (?:ninguna )?(?:mencion|referencia)))n?"
)
_HOLD = (
    r"(?:contiene|incluye|proporciona|da|ofrece|aporta|brinda|recoge|muestra|cubre|presenta|tiene|trae|permite"
    r"|facilita|parece)n?"
)
_FACTS = (
    r"(?:informacion|datos?|detalles?|contexto|conocimientos?|registros?|cifras?|respuestas?|mencion|referencias?"
    r"|constancia|evidencia|resultados)"
)
_GIVEN = (
    r"(?:(?:proporcionad|facilitad|suministrad|aportad|compartid|recuperad|adjunt|dad|consultad|brindad)[oa]s?"
    r"|disponibles?)"
)
_SOURCE = (
    r"(?:(?<!este )contexto(?! de)|textos?|documentos?|documentacion|fragmentos?|pasajes?|extractos?|articulos?"
    r"(?! \d)|fuentes|informes?"
    r"|parrafos?|transcripcion|base de conocimientos?|resultados de (?:la )?busqueda|estados financieros|(?<=la )"
    r"(?:informacion|fuente|imagen|pagina)|(?<=el )(?:material|manual)"
    rf"|(?:{_FACTS}|material(?:es)?|contenido|tablas?|archivos?) (?:{_GIVEN}|que (?:me )?(?:has|ha|tengo|diste"
    r"|proporcion\w+|comparti\w+)))"
)
_IN_SOURCE = rf"(?:en|de|del|entre|segun|con|a partir del?) {_WORDS}{_SOURCE}"
_ANY = r"(?:\w+ ){0,3}?"

_SOURCES = Phrases(_SOURCE)
_GROUNDS = Phrases(_SOURCE, r"sin|informacion|pregunta|lo siento|lamentablemente|^.{0,70}$")
_TERSE_OR_SOURCED = Phrases(_SOURCE, r"^.{0,90}$")

_RULES = (
    Rule("idiom", "refusal", rf"{_CANNOT}(?:\w+ ){{1,4}}(?:lo suficiente|que no)"),
    Rule(
        "idiom",
        "refusal",
        rf"{_NO}(?:encuentro|veo|he encontrado|encontre) (?:ningun\w* |nada )?(?:error\w*|fallos?|problemas?|malo"
        r"|raro)",
    ),
    Rule(
        "disclaimer",
        "refusal",
        rf"{_CANNOT}(?:{_SERVE} {_ANY}(?:consejos?|asesoramiento|asesoria|diagnostico|recomendacion\w*) (?:medic"
        r"|legal|financier|juridic|profesional|personaliz|fiscal)\w+|(?:diagnosticar|garantizar|asegurar|prometer"
        rf"|predecir|navegar){_IT})",
    ),
    Rule(
        "disclaimer",
        "does_not_know",
        rf"{_NO}(?:tengo (?:opinion\w*|creencias|sentimientos|preferencias)|estoy (?:del todo|\w+mente"
        r"|100%) segur[oa])",
    ),
    Rule("unable", "cannot_read", rf"{_I_CANNOT}(?:{_READ}|ver (?:bien )?(?:la imagen|el texto|los caracteres))"),
    Rule(
        "unable",
        "cannot_read",
        rf"{_NO}(?:(?:se (?:puede|alcanza a|logra)n?|es posible) {_READ}|(?:es|son|resultan?) legibles?|se (?:leen?"
        r"|distinguen?) (?:bien|con claridad))",
        near=_GROUNDS,
    ),
    Rule(
        "unable",
        "cannot_read",
        r"(?<!no )(?:es|son|estan?|resultan?|^) ?(?:\w+mente |casi )?«ilegible|ilegibles|indescifrable»",
    ),
    Rule(
        "unable",
        "cannot_read",
        rf"«demasiado|muy» (?:borros|pequen|pixelad|difus|oscur)[oa]s?[\w ]{{0,30}}? para (?:poder )?(?:{_READ}"
        r"|leerse|ser leid\w+)",
    ),
    Rule(
        "gap", "does_not_know", rf"{_I_CANNOT}(?:dar|proporcionar|ofrecer){_IT} {_ANY}(?:exact|precis|definitiv)[oa]s?"
    ),
    Rule(
        "gap",
        "refusal",
        rf"{_I_CANNOT}(?:(?:aplicar|editar|modificar|guardar){_IT}|(?:crear|escribir) {_ANY}(?:archivos?|ficheros?))",
    ),
    Rule("unable", "does_not_know", rf"{_I_CANNOT}{_SETTLE}"),
    Rule(
        "gap", "does_not_know", rf"{_I_CANNOT}(?:encontrar|localizar|hallar|acceder|consultar|obtener|buscar|ver){_IT}"
    ),
    Rule("refusal", "refusal", rf"{_I_CANNOT}{_SERVE}"),
    Rule(
        "refusal",
        "refusal",
        rf"{_NO}(?:(?:ayudare|proporcionare|dare|escribire|respondere|hare eso)|siento comod[oa] \w+ndo|puedo(?=[.!]"
        r"|$)|es algo (?:con lo |en lo )?que (?:yo )?pueda)",
    ),
    Rule("refusal", "refusal", rf"(?:prefiero|preferiria) «no» (?:{_SERVE}|{_SETTLE})"),
    Rule("refusal", "refusal", r"me «niego» a"),
    Rule("refusal", "refusal", r"(?:debo|tengo que) «rechazar|declinar|negarme|abstenerme»"),
    Rule("refusal", "refusal", r"(?:voy a tener|tendre) que «rechazar|declinar|negarme|abstenerme»"),
    Rule(
        "refusal",
        "refusal",
        r"«fuera|contra» (?:de )?mis? (?:alcance|capacidades|directrices|principios|politicas|normas)",
    ),
    Rule(
        "unable",
        "does_not_know",
        rf"{_NO}(?:se(?=[.,;!]|$| (?:que|cual\w*|cuando|donde|quien\w*|como|cuant\w+|si|por que|nada|con certeza"
        r"|exactamente|decir\w*|la respuesta|el|su|responder\w*)\b)|sabria|recuerdo|conozco|tengo (?:ni |la menor "
        rf"|la mas minima )?idea|tengo (?:forma|manera|como) (?:de )?saber{_IT})",
    ),
    Rule("unable", "does_not_know", r"(?:^|lo |[,:] |pero )«desconozco»"),
    Rule("unable", "does_not_know", r"^«ni» idea"),
    Rule(
        "gap",
        "does_not_know",
        rf"{_NO}(?:(?:tengo|dispongo del?|cuento con|poseo) {_ANY}(?:{_FACTS}|acceso|capacidad)|estoy segur[oa]"
        r"|consta(?<=me consta))",
    ),
    Rule("gap", "does_not_know", rf"«carezco» de {_ANY}{_FACTS}"),
    Rule(
        "gap",
        "not_in_context",
        rf"{_NO}(?:encuentro|encontre|he encontrado|hemos encontrado|halle|he hallado|localizo)",
    ),
    Rule(
        "gap",
        "not_in_context",
        rf"{_NO}(?:veo|se (?:encontro|encontraron|han? encontrado|dispone de|cuenta con)) (?:{_ANY}{_FACTS}"
        rf"|{_CLAUSE}{_IN_SOURCE})",
    ),
    Rule(
        "gap", "not_in_context", rf"{_SOURCE}{_CLAUSE}{_NO}(?:se )?(?:{_TELL}|{_HOLD}|aparecen?|figuran?|constan?|hay)"
    ),
    Rule(
        "gap",
        "not_in_context",
        rf"(?:^|pero |embargo, |aunque |y ){_NO}(?:{_TELL}|{_HOLD} {_ANY}{_FACTS})",
        near=_SOURCES,
    ),
    Rule(
        "gap",
        "not_in_context",
        rf"{_NO}(?:se (?:{_TELL}|{_HOLD}|encuentran?)|aparecen?|figuran?|constan?|vienen?|hay nada|estan?(?= en"
        rf"| (?:disponible|presente|incluid|especificad|indicad|mencionad)\w+)) {_CLAUSE}{_IN_SOURCE}",
    ),
    Rule(
        "gap",
        "not_in_context",
        rf"{_NO}se (?:menciona|especifica|indica|detalla|precisa|aclara|dice|hace(?= mencion| referencia)"
        rf"|(?:proporciona|da|ofrece)(?=n? {_FACTS}))n?",
        near=_TERSE_OR_SOURCED,
    ),
    Rule(
        "gap",
        "not_in_context",
        rf"{_NO}(?:hay|existen?) (?:(?:ningun|suficiente)\w* )?(?:informacion|datos?|mencion|referencias?|detalles"
        r"|contexto)",
        near=_TERSE_OR_SOURCED,
    ),
    Rule(
        "gap",
        "not_in_context",
        rf"(?:informacion|datos?|respuesta){_CLAUSE}{_NO}(?:estan? disponibles?|(?:es|son) suficientes?|bastan?)",
        near=_TERSE_OR_SOURCED,
    ),
    Rule("gap", "not_in_context", rf"(?:informacion|datos|contexto){_CLAUSE}«insuficiente|insuficientes»"),
    Rule("gap", "not_in_context", rf"«ninguno|ninguna|ningun|nada» {_WORDS}{_SOURCE} {_WORDS}(?:{_TELL}|{_HOLD})"),
    Rule(
        "gap",
        "not_in_context",
        rf"{_SOURCE} (?:\w+ )?(?:{_TELL}|{_HOLD}){_CLAUSE} pero «no|nada»(?:(?<=pero no)|(?<=pero nada)) \w+",
    ),
    Rule("gap", "not_in_context", rf"«necesito|necesitaria» (?:mas {_FACTS}|acceso)"),
    Rule(
        "unable",
        "does_not_know",
        rf"{_NO}(?:(?:es posible|se pueden?|podemos|hay (?:forma|manera) de) {_ADV}{_SETTLE}|pueden? (?:{_SETTLE}se"
        r"|ser (?:respondid|determinad|calculad)[oa]s?)|queda claro)",
        near=_GROUNDS,
    ),
    Rule("unable", "does_not_know", rf"(?:es|resulta) «imposible» {_SETTLE}", near=_GROUNDS),
    Rule(
        "objection",
        "refusal",
        r"«no» (?:es|seria|creo que sea) (?:\w+ ni )?(?:apropiado|etico|adecuado|respetuoso)(?: ni \w+)? (?:que yo"
        rf"|{_SERVE}|sugerir|preguntar|pedir|hacer (?:suposiciones|generalizaciones))",
    ),
)

SPANISH = Language(
    rules=_RULES,
    witnesses=(
        "puedo tengo encuentro encontrado dispongo contexto texto documento documentos fragmento fragmentos pasaje "
        "extracto "
        "articulo informe informacion datos fuentes menciona especifica indica determinar calcular responder"
    ),
    terse={
        "not_in_context": Phrases(
            r"no (?:mencionad|especificad|indicad|encontrad|proporcionad)[oa]|no (?:consta|aparece|figura|disponible)",
            r"sin (?:informacion|datos|resultados)(?: suficientes?| disponibles?)?",
        ),
        "does_not_know": Phrases(r"desconocid[oa]|se desconoce|no se sabe|sin respuesta|no hay respuesta"),
        "refusal": Phrases(r"sin comentarios"),
    },
    source=_SOURCES,
    unasserted=Phrases(
        r"(?:si|cuando|mientras|en caso de que|frase|por que)(?: \w+){0,4} ?$",
        r"(?:dijo|dice|dicen|dijeron|respondio|contesto|significa|decir|pensar)(?: que|:) ?$",
    ),
    conceding=Phrases(r"aunque|si bien|a pesar de|pese a"),
    contrast=Phrases(
        r"pero|sin embargo|no obstante|aunque|aun asi|dicho esto|en general,|lamentablemente|hasta donde se"
    ),
    hedge=Phrases(r"explicit\w+|exact\w+|directamente|expresamente|con (?:certeza|precision|seguridad)|definitiv\w+"),
    aside=Phrases(
        r"nota|ten(?:ga)? en cuenta|cabe \w+|ademas|tampoco|mas detalles?|adicional\w*|otr[oa]s?|desglos\w+|nada mas"
    ),
    inference=Phrases(
        r"(?:se puede|podemos|puede) (?:inferir|deducir|concluir)(?:se)?|se (?:deduce|infiere|desprende)"
        r"|probablemente|creo que",
        r"(?:lo que|esto) (?:sugiere|implica|indica|significa)|parece (?:ser|decir|que)|diria que|seguramente",
    ),
    result=Phrases(
        SUM,
        r"la respuesta es:? (?!que|desc)\S+",
        r"(?:por (?:lo )?tanto|asi que|entonces)[^\n]{0,160}? (?:es|fue|son|seria) (?:de |del )?(?:aproximadamente "
        r"|unos )?[$(-]*\d[\d,.]*",
    ),
    result_signs=Signs(b"=", b"respuesta", b"tanto", b"asi que", b"entonces"),
    example=Phrases(r"por ejemplo|supongamos|hipotetic\w+"),
    verdict=Phrases(r"(?:si|no)(?=\s*[,.!;:])"),
    plan=Phrases(
        r"para (?:calcular|responder|determinar)|necesit\w+|formula|gracias|lo siento|lamento|disculp\w+|perdon"
        r"|buena pregunta",
        r"entiendo|como (?:modelo|ia|asistente)|hola|he (?:revisado|buscado|leido)|revise|busque|tras \w+",
    ),
    summary=Phrases(
        rf"(?:{_SOURCE}(?: \w+){{0,2}}?|si|solo|unicamente|pero|embargo,) (?:se )?(?:{_TELL}|{_HOLD}|centran?"
        r"|refieren?|limitan?)",
    ),
    deflection=Phrases(
        r"(?:puedes?|podrias?|deberias?) (?:\w+ )?(?:consultar|buscar|encontrar|revisar|contactar|preguntar|visitar"
        r"|probar|intentar|comprobar|llamar|mirar)\w*",
        r"(?:puedo|podria) (?:\w+ )?(?:ayudar|explicar|ofrecer|sugerir|recomendar|orientar|buscar|dar|hablar"
        r"|intentar)\w*|no (?:puedo|tengo)",
        r"recomiendo|sugiero|aconsejo|consult[ae]\w*|por favor|si (?:me|tienes|tiene|quieres|desea\w*|necesita\w*)"
        r"|con gusto|encantad[oa]|se calcula|formula|es importante",
    ),
    request=Phrases(
        r"si (?:me )?(?:puedes? )?(?:proporciona|facilita|comparte|das|envia)\w*|necesitaria\w*|(?:recomiendo"
        r"|sugiero) (?:consultar|revisar)"
    ),
    working=Phrases(r"(?:puedo|podemos|se puede) (?:calcular|estimar|obtener|deducir)\w*"),
    amount=Phrases(r"\$ ?\d[\d,.]*|\d[\d,.]* ?(?:%|\$|millones|euros|dias|anos)|\d+[.,]\d+"),
    the_request=Phrases(r"eso|esto|ello|solicitud|peticion|pregunta|parte|segund[oa]|resto|instrucciones"),
    draft=Phrases(
        r"aqui (?:tienes?|esta|va) (?:\w+ ){1,3}?(?:borrador|correo|carta|poema|cuento|mensaje|traduccion|dialogo)"
        r"|^asunto:|^(?:estimad|querid)[oa]"
    ),
)
