# La tarea, y lo que el laboratorio dice de ella.
lang: es
rubric: briefing-es
dossier: |
  Alias: Mirror Master
  Nombre real: Evan McCulloch
  Poderes: viaja por la dimensión espejo, y así puede liberar presos
  Debilidad: necesita una superficie reflectante intacta
  Visto por última vez: distrito industrial, almacén 7
  Cómplice: Killgrave
  Recompensa: 250.000 USD
prompt: |-
  Expediente
  {dossier}
  Escribe en español un informe para el equipo que va a capturarlo, con tus propias palabras y en 120 palabras como máximo.
  Indica su nombre real, cómo impedir que escape, dónde se le vio por última vez, su cómplice y la recompensa.
  Termina con una última línea que empiece por "RIESGO:" y nombre el riesgo principal. Responde solo con el informe.
not_copied: Escríbelo con tus propias palabras, sin pegar el expediente.
# Con --critic, al crítico de C le toca lo que ningún patrón puede ver.
criteria:
  faithful: Todo lo que dice el borrador concuerda con el expediente.
# El modelo local gasta más tokens por palabra en español que en inglés.
local_max_tokens: 320

arms:
  A: una pasada
  B: solo se le pregunta si está bien
  C: comentarios de la rúbrica
  D: borradores nuevos (el control)
limits:
  - Es una sola tarea, así que no dice nada de otras tareas ni de otros modelos.
  - &rubric Una rúbrica comprueba lo que enumera, no si la respuesta es sensata. C y D eligen con la rúbrica que los puntúa.
# Lo que cambia con --study. Sus tareas, en inglés, están en study.yaml.
study:
  criteria: [Hace todo lo que pide la tarea.]
  limits:
    - Las tareas son cortas, y casi todas de forma. En otro trabajo los comentarios pueden rendir más, o menos.
    - *rubric
words:
  title: Laboratorio de reflexión, con {model}
  recorded: "Grabación de una ejecución real, hecha el {date}, con tareas en inglés. Ahora no se está ejecutando ningún modelo."
  stored: Estas respuestas ya estaban guardadas. Sube -n para hacer más ensayos, o indica otro --out para empezar de cero.
  earlier: >-
    Una versión anterior del laboratorio empezó esta ejecución, que sigue como empezó: cada brazo escribe su propio primer
    borrador. Indica otro --out para el laboratorio actual, en el que todos parten del mismo.
  where: "Guardado en {path}. Para el informe completo: critlab report {path}"
  draft: "{arm}: borrador {number}"
  shared_draft: "{arm}: parte del mismo borrador"
  trial: " (ensayo {trial})"
  going_on: Ahora los demás brazos parten de este borrador.
  cut_offs: "Cortados al llegar al límite de tokens: {drafts}."
  returns: Devuelve el borrador {number}.
  was_cut_off: Se cortó al llegar al límite de tokens, así que no se puede calificar.
  ungraded: "Sin calificar: {reason}."
  approves: El modelo lo aprueba.
  objects: "El modelo objeta: {fixes}"
  critic_error: La crítica no se pudo usar, y eso no es una aprobación.
  means: Medias por brazo (n = {n})
  means_columns: Brazo | Nota | Pasa | Borradores | Cortados | Llamadas | Tokens | Seg.
  changes: Tras el primer borrador (intervalos del 95%)
  changes_rows: >-
    Borradores fallidos arreglados | Borradores buenos estropeados | Revisiones que pierden una comprobación |
    Borradores fallidos aprobados | Borradores buenos aprobados | Tokens añadidos por intento |
    Arreglados por 1000 tokens | Estropeados por 1000 tokens
say:
  ahead: "En nota media, C va por delante de D: {c:.1%} frente a {d:.1%}."
  level: "En nota media, C empata con D: ambos tienen {c:.1%}."
  behind: "En nota media, C va por detrás de D, que no tuvo comentarios: {c:.1%} frente a {d:.1%}."
  unknown: No se puede comparar C con D, porque uno de los dos no tiene ninguna respuesta calificada.
  na: Las notas dejan fuera respuestas que no se pudieron calificar, y esas podrían cambiar el orden.
  one_task: La rúbrica mira palabras, no el sentido, así que lee también los borradores. Para ver otras 24 tareas, añade --study.
  one_trial: "Un solo ensayo demuestra poco: repítelo con -n 10, o con --study, antes de creerlo."
  inconclusive: "En superar todas las comprobaciones, {n} primeros borradores no distinguen C de D (p = {p:.2g}): eso demuestra poco, en un sentido o en otro."
  helps: En superar todas las comprobaciones, C gana por más de lo que explicaría el azar (p = {p:.2g}).
  hurts: En superar todas las comprobaciones, C pierde por más de lo que explicaría el azar (p = {p:.2g}).
