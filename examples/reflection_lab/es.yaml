# La tarea, y lo que el laboratorio dice de ella.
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
# Al crítico le toca lo que ningún patrón puede ver.
criteria:
  faithful: Todo lo que dice el borrador concuerda con el expediente.
# El modelo local gasta más tokens por palabra en español que en inglés.
local_max_tokens: 320

arms:
  A: una pasada
  B: solo se le pregunta si está bien
  C: rúbrica y crítico
  D: borradores nuevos (el control)
columns: [Brazo, Nota, Pasa, Borradores, Llamadas, Tokens, Seg., Aprobó un borrador fallido]
limits:
  - Es una sola tarea, así que no dice nada de otras tareas ni de otros modelos.
  - La rúbrica encuentra datos, pero no sabe si el informe es sensato. C y D eligen con la misma rúbrica que los puntúa.
say:
  title: Laboratorio de reflexión, con {model}
  recorded: "Grabación de una ejecución real, hecha el {date}. Ahora no se está ejecutando ningún modelo. La tarea grabada está en inglés."
  stored: Estas respuestas ya estaban guardadas. Sube -n para hacer más ensayos, o indica otro --out para empezar de cero.
  draft: "{arm}, {label}: borrador {number}"
  trial: " (ensayo {trial})"
  ungraded: "Sin calificar: {reason}."
  approves: El modelo lo aprueba.
  objects: "El modelo objeta: {fixes}"
  critic_error: La crítica no se pudo usar, y eso no es una aprobación.
  results: Medias por brazo (n = {n})
  rubber_stamp: Al preguntarle solo si su borrador estaba bien, el modelo aprobó {part} de {whole} que no superan la rúbrica.
  ahead: C superó a D, {c} frente a {d}, con el mismo límite de borradores y {ratio} veces los tokens.
  level: "C no superó a D: ambos sacaron {c}. Los borradores nuevos, sin comentarios, rindieron igual, y C gastó {ratio} veces los tokens."
  behind: "C no superó a D: sacó {c} frente a {d}. Los borradores nuevos, sin comentarios, rindieron más, y C gastó {ratio} veces los tokens."
  unknown: No se puede comparar C con D, porque uno de los dos no tiene ninguna respuesta calificada.
  chance: A sacó {a}, más que D, que genera igual y tiene más intentos. Una diferencia así puede ser puro azar.
  na: Las notas dejan fuera respuestas que no se pudieron calificar, y esas podrían cambiar el orden.
  one_trial: "Un solo ensayo demuestra poco: repítelo con -n 10 antes de creerlo."
  inconclusive: "En superar todas las comprobaciones, {n} ensayos no distinguen C de D (p = {p}): eso demuestra poco, en un sentido o en otro."
  helps: En superar todas las comprobaciones, C gana por más de lo que explicaría el azar (p = {p}), en esta única tarea.
  hurts: En superar todas las comprobaciones, C pierde por más de lo que explicaría el azar (p = {p}), en esta única tarea.
  where: "Guardado en {path}. Para el informe completo: critlab report {path}"
