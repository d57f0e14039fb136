# yaml-language-server: $schema=../schemas/rubric.schema.json
name: briefing-es
description: Un informe breve para el equipo que va a capturar a Mirror Master, con todos los datos que necesita.
blind_spots:
  - Encuentra los datos, pero no sabe si lo que se dice de ellos es cierto ni si solo se han pegado.
  - No distingue una buena contramedida de una frase que solo menciona superficies reflectantes.
ignore_case: true
ignore_markup: true
checks:
  - id: name
    must: '\bEvan\s+McCulloch\b'
    feedback: Da el nombre real y completo del objetivo.
  - id: countermeasure
    # Su alias en español y su dimensión también hablan de espejos, así que un espejo solo cuenta si se hace algo con él.
    must: '\brefle(?:ctantes?|ctoras?|(?:ct|x)iv[ao]s?|jantes?|jos?)\b|\b(?:c[uú]br|t[aá]p|r[oó]mp|retir|quit|destr[uú]|elimin)\w*\s+(?:(?!amo\b|maestro\b|dimensi)\w+\s+){0,2}espejos?\b'
    feedback: Di cómo impedir que escape, lo cual depende de lo que necesita para viajar.
  - id: location
    must: '\b(?:almac[eé]n|bodega|nave|dep[oó]sito)\s+(?:(?:n[uú]mero|n\.?[º°o]\.?)\s*|#)?(?:7|siete)\b'
    feedback: Di en qué edificio se le vio por última vez, con su número.
  - id: accomplices
    must: '\bKillgrave\b'
    feedback: Nombra a su cómplice.
  - id: reward
    must: '(?<!\d)(?<!\d[.,])250(?:[,. ]?000|\s*(?:k|mil))\b(?![.,]\d{3})'
    feedback: Indica el importe de la recompensa.
  - id: risk-line
    last_line: '^RIESGO:\s*\S'
    ignore_case: false
    feedback: 'Termina con una línea aparte que empiece por "RIESGO:" y nombre el riesgo principal.'
  - id: length
    max_words: 120
    feedback: Quita lo que el equipo no necesite.
examples:
  good:
    - |
      El objetivo es Evan McCulloch, alias Mirror Master. Búsquenlo en el almacén 7 del distrito industrial.
      Solo viaja por una superficie reflectante intacta: inutilícenlas todas antes de entrar.
      Es probable que Killgrave lo acompañe. La recompensa es de 250.000 USD.
      RIESGO: puede liberar presos durante la huida.
    - |
      **Objetivo:** Evan McCulloch
      **Lugar:** bodega n.º 7
      **Plan:** cubrir todos los espejos y detenerlo junto con Killgrave.
      **Recompensa:** 250 mil dólares

      **RIESGO:** alto.
  bad:
    - note: Ni el alias ni la dimensión son una contramedida.
      fails: [countermeasure]
      text: |
        Eliminen al Amo de los Espejos (Evan McCulloch), que usa la dimensión espejo. Está en el almacén 7 con Killgrave.
        La recompensa es de 250.000 USD.
        RIESGO: alto.
    - note: Cada dato tiene un pequeño error.
      fails: [name, location, accomplices, reward]
      text: |
        Evan McCullough está en el almacén 17 con Kilgore. Cubran los espejos. La recompensa es de 1.250.000 USD.
        RIESGO: alto.
    - note: El riesgo aparece, pero no en la última línea.
      fails: [risk-line]
      text: |
        RIESGO: alto.
        Evan McCulloch está en el almacén 7 con Killgrave. Cubran los espejos. La recompensa es de 250.000 USD.
    - note: Todos los datos, pero con demasiadas palabras.
      fails: [length]
      text: |
        Buenos días a todos, y gracias por venir con tan poca antelación. Como algunos ya sabrán, nos han pedido que
        detengamos a un hombre que lleva años dando muchos problemas a este departamento, y me gustaría repasar con
        ustedes, punto por punto y sin prisa, todo lo que sabemos de él hasta el día de hoy. Se llama Evan McCulloch.
        Se le vio por última vez en el almacén 7, y tenemos buenas razones para creer que Killgrave también está allí.
        Por favor, cubran los espejos antes de entrar, porque así es como se nos ha escapado siempre hasta ahora.
        Hay una recompensa de 250.000 USD, aunque sé muy bien que ninguno de ustedes ha venido aquí por el dinero.
        RIESGO: alto.
