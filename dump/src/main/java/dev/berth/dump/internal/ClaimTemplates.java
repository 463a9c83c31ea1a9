package dev.berth.dump.internal;

import dev.berth.kubernetes.internal.translate.Kind;
import dev.berth.kubernetes.internal.translate.TranslationContext;
import dev.berth.kubernetes.internal.wire.Json;
import io.fabric8.kubernetes.api.model.EphemeralVolumeSource;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaim;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaimTemplate;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaimVolumeSource;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodSpec;
import io.fabric8.kubernetes.api.model.PodSpecBuilder;
import io.fabric8.kubernetes.api.model.Volume;
import tools.jackson.databind.JsonNode;

/** The volumes that a StatefulSet's controller gives its pods. */
final class ClaimTemplates {
  private ClaimTemplates() {}

  /**
   * Gives a pod the claims that an earlier set left behind, and for the rest claims yet to be made.
   */
  static void addTo(Pod pod, Item owner, TranslationContext context) {
    JsonNode templates = owner.tree().at("/spec/volumeClaimTemplates");
    if (templates.isEmpty()) {
      return;
    }
    PodSpec spec = new PodSpecBuilder(pod.getSpec()).build();
    for (JsonNode template : templates) {
      Volume volume = new Volume();
      volume.setName(template.at("/metadata/name").asString(""));
      String claim = volume.getName() + "-" + pod.getMetadata().getName();
      if (context.get(Kind.CLAIM.key(pod.getMetadata().getNamespace(), claim)).isPresent()) {
        volume.setPersistentVolumeClaim(new PersistentVolumeClaimVolumeSource(claim, false));
      } else {
        PersistentVolumeClaim stated = Json.as(template, PersistentVolumeClaim.class);
        volume.setEphemeral(
            new EphemeralVolumeSource(
                new PersistentVolumeClaimTemplate(stated.getMetadata(), stated.getSpec())));
      }
      spec.getVolumes().removeIf(other -> volume.getName().equals(other.getName()));
      spec.getVolumes().add(volume);
    }
    pod.setSpec(spec);
  }
}
