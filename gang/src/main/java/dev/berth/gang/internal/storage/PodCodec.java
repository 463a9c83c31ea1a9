package dev.berth.gang.internal.storage;

import com.google.common.collect.Lists;
import dev.berth.core.internal.fit.DeviceFit;
import dev.berth.core.model.Gpu;
import dev.berth.core.model.GpuClaim;
import dev.berth.core.model.HostPort;
import dev.berth.core.model.NodePreference;
import dev.berth.core.model.Pod;
import dev.berth.core.model.PodAffinity;
import dev.berth.core.model.Resource;
import dev.berth.core.model.Selector;
import dev.berth.core.model.Spread;
import dev.berth.core.model.Taint;
import dev.berth.core.model.Toleration;
import dev.berth.core.model.VolumeAffinity;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** A pod as stored text. Fields that have their default are left out. */
final class PodCodec {
  private static final List<Resource> ASSUMABLE = List.of(Resource.CPU, Resource.MEMORY);

  private PodCodec() {}

  static Fields write(Pod pod) {
    Map<Resource, Long> requests = new LinkedHashMap<>();
    pod.requests()
        .names()
        .forEach(resource -> requests.put(resource, pod.requests().get(resource)));
    // The claims say the one, and every pod but a placeholder has the other.
    requests.remove(Resource.GPU);
    requests.remove(Resource.PODS);
    return new Fields()
        .put("name", pod.name())
        .put("namespace", pod.namespace(), "default")
        .putMap("namespaceLabels", pod.namespaceLabels())
        .putMap("labels", pod.labels())
        .put("kind", pod.kind(), Pod.Kind.BATCH)
        .put("placeholder", !pod.requests().has(Resource.PODS), false)
        .put("priority", pod.ownPriority(), 0)
        .putMap("requests", requests)
        .putMap("assumed", assumedOverrides(pod))
        .putAll("claim", Lists.transform(DeviceFit.statedClaims(pod), PodCodec::write))
        .putAll("deviceClaim", Lists.transform(pod.deviceClaims(), DeviceCodec::write))
        .putMap("nodeSelector", pod.nodeSelector())
        .putAll("nodeAffinity", Lists.transform(pod.nodeAffinity(), PodCodec::write))
        .putAll("volume", Lists.transform(pod.volumeAffinities(), PodCodec::write))
        .putAll("preference", Lists.transform(pod.nodePreferences(), PodCodec::write))
        .putAll("toleration", Lists.transform(pod.tolerations(), PodCodec::write))
        .putAll("hostPort", Lists.transform(pod.hostPorts(), PodCodec::write))
        .putAll("podAffinity", Lists.transform(pod.podAffinities(), PodCodec::write))
        .putAll("spread", Lists.transform(pod.spreads(), PodCodec::write));
  }

  static Pod read(Fields fields) {
    Pod.Builder pod = Pod.builder(fields.text("name"));
    if (fields.flag("placeholder", false)) {
      pod.placeholder();
    }
    pod.namespace(fields.optional("namespace").orElse("default"))
        .namespaceLabels(fields.map("namespaceLabels"))
        .labels(fields.map("labels"))
        .kind(fields.optional("kind").map(Pod.Kind::valueOf).orElse(Pod.Kind.BATCH))
        .priority(fields.number("priority", 0));
    fields
        .map("requests")
        .forEach((name, amount) -> pod.request(Resource.of(name), Long.parseLong(amount)));
    fields
        .map("assumed")
        .forEach((name, amount) -> pod.assumedRequest(Resource.of(name), Long.parseLong(amount)));
    fields.groups("claim").forEach(claim -> pod.gpuClaim(claim(claim)));
    fields.groups("deviceClaim").forEach(claim -> pod.deviceClaim(DeviceCodec.claim(claim)));
    fields.map("nodeSelector").forEach(pod::nodeSelector);
    fields.groups("nodeAffinity").forEach(term -> pod.nodeAffinity(selector(term)));
    fields
        .groups("preference")
        .forEach(term -> pod.preferNodes(selector(term), term.number("weight", 0)));
    fields.groups("volume").forEach(volume -> pod.volumeAffinity(volume(volume)));
    fields.groups("toleration").forEach(term -> pod.toleration(toleration(term)));
    fields
        .groups("hostPort")
        .forEach(
            port ->
                pod.hostPort(
                    HostPort.of(
                        port.number("port", 0), port.text("protocol"), port.text("address"))));
    fields.groups("podAffinity").forEach(term -> pod.podAffinity(affinity(term)));
    fields.groups("spread").forEach(term -> pod.spread(spread(term)));
    return pod.build();
  }

  /** A pod does not show its overrides, but setting one that it has changes nothing. */
  private static Map<Resource, Long> assumedOverrides(Pod pod) {
    Map<Resource, Long> overrides = new LinkedHashMap<>();
    for (Resource resource : ASSUMABLE) {
      long amount = pod.assumedRequest(resource);
      if (pod.toBuilder().assumedRequest(resource, amount).build().equals(pod)) {
        overrides.put(resource, amount);
      }
    }
    return overrides;
  }

  private static Fields write(GpuClaim claim) {
    return new Fields()
        .put("count", claim.count())
        .put("share", claim.share(), Gpu.WHOLE)
        .put("memory", claim.memory(), 0L)
        .putAll("model", claim.models());
  }

  private static GpuClaim claim(Fields fields) {
    return GpuClaim.of(
            fields.number("count", 0), fields.number("share", Gpu.WHOLE), fields.wide("memory"))
        .withModels(fields.all("model"));
  }

  static Fields write(Selector selector) {
    Fields fields = new Fields();
    Selector conditionsAlone = Selector.any();
    for (Selector.Condition condition : selector.conditions()) {
      conditionsAlone =
          conditionsAlone.and(condition.key(), condition.operator(), condition.values());
      fields.put(
          "match",
          new Fields()
              .put("key", condition.key())
              .put("op", condition.operator())
              .putAll("value", condition.values()));
    }
    return fields.put("none", !conditionsAlone.equals(selector), false);
  }

  static Selector selector(Fields fields) {
    Selector selector = fields.flag("none", false) ? Selector.none() : Selector.any();
    for (Fields match : fields.groups("match")) {
      selector =
          selector.and(
              match.text("key"), Selector.Operator.valueOf(match.text("op")), match.all("value"));
    }
    return selector;
  }

  private static Fields write(VolumeAffinity volume) {
    return new Fields()
        .putAll("term", Lists.transform(volume.terms(), PodCodec::write))
        .put("unavailable", volume.whyUnavailable().orElse(null));
  }

  private static VolumeAffinity volume(Fields fields) {
    return fields
        .optional("unavailable")
        .map(VolumeAffinity::unavailable)
        .orElseGet(
            () ->
                VolumeAffinity.of(fields.groups("term").stream().map(PodCodec::selector).toList()));
  }

  private static Fields write(NodePreference preference) {
    return write(preference.selector()).put("weight", preference.weight());
  }

  private static Fields write(Toleration toleration) {
    return new Fields()
        .put("key", toleration.key().orElse(null))
        .put("value", toleration.value().orElse(null))
        .put("effect", toleration.effect().orElse(null));
  }

  private static Toleration toleration(Fields fields) {
    Toleration any =
        fields
            .optional("key")
            .map(
                key ->
                    fields
                        .optional("value")
                        .map(value -> Toleration.of(key, value))
                        .orElse(Toleration.of(key)))
            .orElse(Toleration.everything());
    return fields.optional("effect").map(Taint.Effect::valueOf).map(any::withEffect).orElse(any);
  }

  private static Fields write(HostPort port) {
    return new Fields()
        .put("port", port.port())
        .put("protocol", port.protocol())
        .put("address", port.address());
  }

  private static Fields write(PodAffinity term) {
    return write(term.selector())
        .put("topologyKey", term.topologyKey())
        .put("anti", term.anti(), false)
        .put("weight", term.weight(), 0)
        .putAll("namespace", term.namespaces())
        .put("namespaceSelector", term.namespaceSelector().map(PodCodec::write).orElse(null));
  }

  private static PodAffinity affinity(Fields fields) {
    Selector pods = selector(fields);
    String key = fields.text("topologyKey");
    PodAffinity required =
        (fields.flag("anti", false)
                ? PodAffinity.awayFrom(pods, key)
                : PodAffinity.beside(pods, key))
            .withNamespaces(fields.all("namespace"));
    int weight = fields.number("weight", 0);
    PodAffinity term = weight == 0 ? required : required.preferred(weight);
    return fields
        .group("namespaceSelector")
        .map(PodCodec::selector)
        .map(term::withNamespaceSelector)
        .orElse(term);
  }

  private static Fields write(Spread spread) {
    return write(spread.selector())
        .put("topologyKey", spread.topologyKey())
        .put("maxSkew", spread.maxSkew())
        .put("required", spread.required(), true)
        .put("minDomains", spread.minDomains(), 1)
        .put("honorNodeAffinity", spread.honorNodeAffinity(), true)
        .put("honorTaints", spread.honorTaints(), false);
  }

  private static Spread spread(Fields fields) {
    return Spread.of(selector(fields), fields.text("topologyKey"), fields.number("maxSkew", 0))
        .withRequired(fields.flag("required", true))
        .withMinDomains(fields.number("minDomains", 1))
        .withHonorNodeAffinity(fields.flag("honorNodeAffinity", true))
        .withHonorTaints(fields.flag("honorTaints", false));
  }
}
