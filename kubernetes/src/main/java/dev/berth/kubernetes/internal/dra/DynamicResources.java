package dev.berth.kubernetes.internal.dra;

import dev.berth.core.model.Node;
import dev.berth.core.model.Pod;
import dev.berth.core.model.Resource;
import dev.berth.kubernetes.internal.cel.DeviceExpression;
import dev.berth.kubernetes.internal.translate.ClaimRules;
import dev.berth.kubernetes.internal.translate.Fields;
import dev.berth.kubernetes.internal.translate.Kind;
import dev.berth.kubernetes.internal.translate.ObjectKey;
import dev.berth.kubernetes.internal.translate.Refusal;
import dev.berth.kubernetes.internal.translate.TranslationContext;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** All that a cluster says of devices. It adds them to nodes, and claims for them to pods. */
public final class DynamicResources implements ClaimRules {
  private static final Set<Kind> KINDS =
      EnumSet.of(
          Kind.RESOURCE_SLICE,
          Kind.DEVICE_CLASS,
          Kind.DEVICE_TAINT_RULE,
          Kind.RESOURCE_CLAIM,
          Kind.RESOURCE_CLAIM_TEMPLATE);

  /** Before a class's name, a resource that asks for one of its devices. */
  private static final String OF_CLASS = "deviceclass.resource.kubernetes.io/";

  private final TranslationContext context;
  private final Set<ObjectKey> outdatedReads = new LinkedHashSet<>();
  private final Set<String> outdatedNodes = new LinkedHashSet<>();
  private final Pools pools = new Pools(outdatedReads::add, outdatedNodes::add);
  private final Claims claims = new Claims(pools, outdatedReads::add);

  private final Map<String, TaintRule> taintRules = new HashMap<>();

  /** Without their devices. */
  private final Map<String, Node> nodes = new HashMap<>();

  /** The resources that classes offer to serve, and those that some node has had. */
  private Set<String> ofClasses = Set.of();

  private final Set<Resource> advertised = new HashSet<>();

  public static DynamicResources of(TranslationContext context) {
    DynamicResources resources = new DynamicResources(context);
    context.setClaimRules(resources);
    return resources;
  }

  private DynamicResources(TranslationContext context) {
    this.context = context;
  }

  /** Whether objects of a kind are {@linkplain #put put} here. */
  public static boolean takes(Kind kind) {
    return KINDS.contains(kind);
  }

  public static boolean hasClaims(io.fabric8.kubernetes.api.model.Pod pod) {
    return ClaimRef.anyIn(pod);
  }

  /**
   * Null removes it.
   *
   * @throws IllegalArgumentException if a slice has a counter that is no quantity, or a taint rule
   *     is not valid
   */
  public void put(ObjectKey key, @Nullable JsonNode object) {
    switch (key.kind()) {
      case RESOURCE_CLAIM -> claims.put(key, object == null ? null : Claim.of(key, object));
      case RESOURCE_SLICE -> {
        Slice slice = object == null ? null : Slice.of(key.name(), object);
        pools.put(key.name(), slice);

        if (slice != null) {
          slice.devices().forEach(entry -> claims.deviceListed(entry.device().name()));
        }
      }
      case DEVICE_TAINT_RULE -> {
        taintRules.compute(
            key.name(),
            (name, before) -> object == null ? null : TaintRule.of(object).orElse(null));
        applyTaintRule(key.name());
      }
      default -> outdatedReads.addAll(context.put(key, object));
    }
    if (key.kind() == Kind.DEVICE_CLASS) {
      ofClasses =
          context.list(Kind.DEVICE_CLASS, "").stream()
              .map(each -> each.at("/spec/extendedResourceName").asString(""))
              .collect(Collectors.toSet());
      taintRules.keySet().forEach(this::applyTaintRule);
    }
  }

  private void applyTaintRule(String name) {
    pools.putRule(
        name,
        Optional.ofNullable(taintRules.get(name))
            .flatMap(rule -> rule.withClass(named -> get(Kind.DEVICE_CLASS.key("", named))))
            .orElse(null));
  }

  /**
   * Takes a claim as the API server has just answered with it, unless it has since been deleted.
   */
  public void putAnswer(ObjectKey key, JsonNode object) {
    Claim known = claims.state(key).claim;
    Claim answered = Claim.of(key, object);
    if (known != null && known.calls().equals(answered.calls())) {
      claims.put(key, answered);
    }
  }

  public boolean hasClaim(ObjectKey key) {
    return claims.state(key).claim != null;
  }

  public Claims claims() {
    return claims;
  }

  /** Notes a node, and returns it with its devices. */
  public Node addTo(Node bare) {
    Node before = nodes.put(bare.name(), bare);
    if (before == null || !before.labels().equals(bare.labels())) {
      pools.nodeRelabelled(bare.name());
    }
    if (advertised.addAll(bare.allocatable().extendedNames())) {
      outdatedReads.add(Kind.DEVICE_CLASS.key("", ""));
    }
    outdatedNodes.remove(bare.name());
    return pools.addTo(bare);
  }

  public void forgetNode(String name) {
    nodes.remove(name);
    pools.nodeRelabelled(name);
  }

  /** Returns the nodes whose slices have changed, with their devices. */
  public List<Node> takeOutdatedNodes() {
    List<Node> outdated =
        outdatedNodes.stream().map(nodes::get).filter(Objects::nonNull).map(pools::addTo).toList();
    outdatedNodes.clear();
    return outdated;
  }

  /** Returns the keys whose readers must be translated again. */
  public Set<ObjectKey> takeOutdatedReads() {
    Set<ObjectKey> keys = new LinkedHashSet<>(outdatedReads);
    outdatedReads.clear();
    return keys;
  }

  public boolean hasOutdated() {
    return !outdatedReads.isEmpty() || !outdatedNodes.isEmpty();
  }

  /** Forgets what is kept for selectors that no pod has any more. */
  public void retain(Predicate<ObjectKey> isRead) {
    pools.retainCensuses(isRead);
  }

  /** While the claim is not known, the requests are the best account of what the pod has. */
  @Override
  public Set<String> servedByClaim(io.fabric8.kubernetes.api.model.Pod source) {
    return ClaimRef.forExtendedResources(source)
            .filter(key -> claims.state(key).isAllocated())
            .isPresent()
        ? ClaimRef.extendedResources(source)
        : Set.of();
  }

  @Override
  public Holding apply(
      io.fabric8.kubernetes.api.model.Pod source,
      List<Resource> extended,
      Pod.Builder pod,
      Complaints complaints) {
    for (Resource resource : extended) {
      if (resource.name().startsWith(OF_CLASS)
          || (ofClasses.contains(resource.name()) && !advertised.contains(resource))) {
        note(Kind.DEVICE_CLASS.key("", ""));
        complaints.add(
            Refusal.Cause.UNSUPPORTED,
            resource.name(),
            "is an extended resource backed by DRA, which Berth does not support; use spec.resourceClaims");
      }
    }
    return ClaimRef.anyIn(source)
        ? new PodClaims(this, source, pod, complaints).translate()
        : Holding.NONE;
  }

  Pools pools() {
    return pools;
  }

  Optional<Node> node(String name) {
    return Optional.ofNullable(nodes.get(name));
  }

  /** Returns a class or a template. */
  Optional<JsonNode> get(ObjectKey key) {
    return context.get(key);
  }

  void note(ObjectKey key) {
    context.note(key);
  }

  Census census(List<DeviceExpression> expressions) {
    Census census = pools.census(expressions);
    note(census.key);
    return census;
  }

  String missing(ObjectKey key) {
    return key.kind().kind()
        + " "
        + Fields.quoted(key.name())
        + (context.isListed(key.kind())
            ? " does not exist"
            : " is not known, since Berth has no list of " + key.kind().plural());
  }
}
