package dev.berth.core.model;

import static com.google.common.base.Preconditions.checkArgument;
import static dev.berth.core.internal.text.Arguments.requireNoNulls;
import static java.util.Objects.requireNonNull;

import com.google.common.collect.ImmutableMap;
import dev.berth.core.internal.mig.MigGeometry;
import dev.berth.core.internal.text.VendorResources;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.immutables.value.Value;

/** Something to run on one node: what it needs and where it may go. */
@Value.Immutable
@PodStyle
public abstract class Pod {
  /** The most card claims that one pod may have. */
  public static final int MAX_GPU_CLAIMS = 16;

  /** The most device claims that one pod may have. */
  public static final int MAX_DEVICE_CLAIMS = 64;

  private static final long ASSUMED_CPU = 100;
  private static final long ASSUMED_MEMORY = 200L << 20;

  /** What a pod is for. */
  public enum Kind {
    /** Runs to completion. The default. */
    BATCH,
    /** Runs until it is stopped. */
    SERVICE,
    /** Belongs to its node. Never evicted. */
    DAEMON,
    /** Placed by somebody else. Never evicted. */
    FOREIGN;

    /** Whether such pods are never evicted, so that their room counts as gone for good. */
    public boolean permanent() {
      return this == DAEMON || this == FOREIGN;
    }
  }

  Pod() {}

  /** Starts a batch pod that asks for nothing but its slot. */
  public static Builder builder(String name) {
    requireNonNull(name, "name");
    checkArgument(!name.isBlank(), "a pod's name is empty; give it one");
    return new Builder(name);
  }

  /** The pod's identity: unique within a scheduler, across namespaces. */
  public abstract String name();

  /** Matters to pod affinity and spread alone. Default {@code default}. */
  public abstract String namespace();

  /** The labels of the pod's namespace, for other pods' namespace selectors. */
  public abstract Map<String, String> namespaceLabels();

  public abstract Map<String, String> labels();

  public abstract Kind kind();

  /** The priority that applies: its {@link #gang}'s, or else its own. Higher goes first. */
  public int priority() {
    return gang().isPresent() ? gang().get().priority() : ownPriority();
  }

  /** The priority that the pod was built with. Default 0. */
  public abstract int ownPriority();

  /** All that the pod takes, including one pod slot and, as {@code gpu}, its claims' shares. */
  public abstract Resources requests();

  /**
   * One claim for each container that uses cards, and then the least that its {@link #deviceClaims}
   * take of cards.
   */
  public abstract List<GpuClaim> gpuClaims();

  public abstract List<DeviceClaim> deviceClaims();

  /** Labels that a node must have. */
  public abstract Map<String, String> nodeSelector();

  /** Required node affinity: unless this is empty, a node must match one of the terms. */
  public abstract List<Selector> nodeAffinity();

  /** A node must reach each of these. */
  public abstract List<VolumeAffinity> volumeAffinities();

  public abstract List<NodePreference> nodePreferences();

  public abstract List<Toleration> tolerations();

  public abstract List<HostPort> hostPorts();

  /** Affinity and anti-affinity terms, required and preferred. */
  public abstract List<PodAffinity> podAffinities();

  public abstract List<Spread> spreads();

  abstract Resources assumedOverrides();

  /**
   * The gang that a dispatcher has the pod in. It plays no part in {@code equals}, so a placed pod
   * equals the one that was submitted, and {@link #toBuilder} leaves it out.
   */
  @Value.Auxiliary
  public abstract Optional<GangInfo> gang();

  /**
   * The request as kube-scheduler's allocation scores see it: 100 millicores where cpu is not
   * listed and 200 MiB where memory is not, so that pods without requests still spread. An explicit
   * zero stays zero. Fit never uses this.
   */
  public final long assumedRequest(Resource resource) {
    if (assumedOverrides().has(resource)) {
      return assumedOverrides().get(resource);
    }
    if (requests().has(resource)) {
      return requests().get(resource);
    }
    if (resource.equals(Resource.CPU)) {
      return ASSUMED_CPU;
    }
    return resource.equals(Resource.MEMORY) ? ASSUMED_MEMORY : 0;
  }

  public final boolean tolerates(Taint taint) {
    requireNonNull(taint, "taint");
    for (Toleration toleration : tolerations()) {
      if (toleration.tolerates(taint)) {
        return true;
      }
    }
    return false;
  }

  /** Returns the same pod under another name, cheaply. */
  public Pod withName(String name) {
    return ((ImmutablePod) this).copyWithName(name);
  }

  /** Returns the same pod with these labels in place of its own. */
  public Pod withLabels(Map<String, ? extends String> labels) {
    requireNoNulls(labels, "labels");
    return ((ImmutablePod) this).copyWithLabels(labels);
  }

  /** Returns the same pod with this priority, and in no gang. */
  public Pod withPriority(int priority) {
    return ((ImmutablePod) this).copyWithOwnPriority(priority).copyWithGang(Optional.empty());
  }

  /** Returns the pod as a dispatcher's plugins would see it in this gang. */
  public Pod withGang(GangInfo gang) {
    return ((ImmutablePod) this).copyWithGang(gang);
  }

  public Pod withKind(Kind kind) {
    return ((ImmutablePod) this).copyWithKind(kind);
  }

  @Value.Check
  void check() {
    checkArgument(!name().isBlank(), "a pod's name is empty; give it one");
  }

  public final Builder toBuilder() {
    Builder copy = new Builder(name());
    copy.namespace = namespace();
    copy.namespaceLabels = namespaceLabels();
    copy.labels(labels());
    copy.kind = kind();
    copy.priority = ownPriority();
    nodeSelector().forEach(copy::nodeSelector);
    copy.nodeAffinity = nodeAffinity();
    copy.volumeAffinities = volumeAffinities();
    copy.preferences = nodePreferences();
    copy.tolerations = tolerations();
    copy.hostPorts = hostPorts();
    copy.podAffinities = podAffinities();
    copy.spreads = spreads();
    copy.requests = requests().without(Resource.GPU);
    copy.claims =
        deviceClaims().isEmpty()
            ? gpuClaims()
            : gpuClaims().stream().filter(claim -> claim.deviceRequest().isEmpty()).toList();
    copy.deviceClaims = deviceClaims();
    copy.assumed = assumedOverrides();
    return copy;
  }

  /**
   * Builds a pod. Each method checks its argument at once. Rules add up; for the rest a later value
   * wins.
   */
  public static final class Builder {
    private static final Resources ONE_SLOT = Resources.none().with(Resource.PODS, 1);

    private final String name;
    private String namespace = "default";
    private Kind kind = Kind.BATCH;
    private int priority;

    // Most pods use few of these, so none is allocated before its first element.
    private Map<String, String> namespaceLabels = Map.of();
    private Map<String, String> labels = Map.of();
    private Map<String, String> nodeSelector = Map.of();
    private List<GpuClaim> claims = List.of();
    private List<DeviceClaim> deviceClaims = List.of();
    private List<Selector> nodeAffinity = List.of();
    private List<VolumeAffinity> volumeAffinities = List.of();
    private List<NodePreference> preferences = List.of();
    private List<Toleration> tolerations = List.of();
    private List<HostPort> hostPorts = List.of();
    private List<PodAffinity> podAffinities = List.of();
    private List<Spread> spreads = List.of();

    private Resources requests = ONE_SLOT;
    private Resources assumed = Resources.none();

    private Builder(String name) {
      this.name = name;
    }

    /** Asks for cores as a Kubernetes quantity, such as {@code 2} or {@code 500m}. */
    public Builder cpu(String quantity) {
      return request("cpu", quantity);
    }

    /** Asks for bytes as a Kubernetes quantity, such as {@code 4Gi}. */
    public Builder memory(String quantity) {
      return request("memory", quantity);
    }

    /**
     * Asks for a Kubernetes quantity. {@code gpu} is whole cards, or a share of one below 1.
     *
     * @throws IllegalArgumentException for a {@linkplain Resources#with(String, String) slip}, or a
     *     vendor's name for cards, such as {@code nvidia.com/gpu}
     */
    public Builder request(String resource, String quantity) {
      requireNonNull(resource, "resource");
      requireNonNull(quantity, "quantity");
      Resource named;
      long amount;
      try {
        VendorResources.refuse(resource, quantity, "ask for them with gpus, gpuShare or gpuClaim");
        named = Resource.of(resource);
        amount = named.parseStrictly(quantity);
      } catch (IllegalArgumentException e) {
        throw named(e);
      }
      return request(named, amount);
    }

    /**
     * Asks for an amount in the resource's own unit. {@code gpu} replaces all earlier claims. A
     * vendor's name for cards is an ordinary resource here, and claims none.
     */
    public Builder request(Resource resource, long amount) {
      requireNonNull(resource, "resource");
      try {
        if (resource.equals(Resource.GPU)) {
          replaceClaims(amount);
        } else {
          checkArgument(
              !resource.equals(Resource.PODS) || amount == 1,
              "pods is %s; leave it out, since every pod takes one slot",
              amount);
          requests = requests.with(resource, amount);
        }
        return this;
      } catch (IllegalArgumentException e) {
        throw named(e);
      }
    }

    public Builder requests(Resources resources) {
      requireNonNull(resources, "resources");
      resources.names().forEach(resource -> request(resource, resources.get(resource)));
      return this;
    }

    /**
     * Overrides {@link Pod#assumedRequest} for cpu or memory, for hosts that apply the stand-in
     * amounts container by container.
     */
    public Builder assumedRequest(Resource resource, long amount) {
      requireNonNull(resource, "resource");
      checkArgument(
          resource.equals(Resource.CPU) || resource.equals(Resource.MEMORY),
          "pod \"%s\": %s has no assumed request; use cpu or memory",
          name,
          resource);
      assumed = assumed.with(resource, amount);
      return this;
    }

    /** Asks for whole cards of any model, in place of all earlier claims. */
    public Builder gpus(int cards) {
      return request(Resource.GPU, (long) cards * Gpu.WHOLE);
    }

    /** Asks for 1 to 1000 thousandths of one card of any model, in place of all earlier claims. */
    public Builder gpuShare(int thousandths) {
      checkArgument(
          thousandths >= 1 && thousandths <= Gpu.WHOLE,
          "pod \"%s\": gpu share is %s; use 1 to 1000 thousandths of a card",
          name,
          thousandths);
      return request(Resource.GPU, thousandths);
    }

    /** Adds one container's claim. */
    public Builder gpuClaim(GpuClaim claim) {
      requireNonNull(claim, "claim");
      checkArgument(
          claim.deviceRequest().isEmpty(),
          "pod \"%s\": this claim stands for a device request; add the device claim instead",
          name);
      checkArgument(
          claims.size() < MAX_GPU_CLAIMS,
          "pod \"%s\": too many containers claim cards; use at most %s",
          name,
          MAX_GPU_CLAIMS);
      claims = plus(claims, claim);
      return this;
    }

    /** Adds a claim for devices of the pod's node. */
    public Builder deviceClaim(DeviceClaim claim) {
      requireNonNull(claim, "claim");
      checkArgument(
          deviceClaims.size() < MAX_DEVICE_CLAIMS,
          "pod \"%s\" has too many device claims; use at most %s",
          name,
          MAX_DEVICE_CLAIMS);
      checkArgument(
          deviceClaims.stream().noneMatch(other -> other.name().equals(claim.name())),
          "pod \"%s\" has two device claims named \"%s\"; rename one",
          name,
          claim.name());
      deviceClaims = plus(deviceClaims, claim);
      return this;
    }

    /** Adds a claim for one MIG instance of a profile such as {@code 3g.40gb}. */
    public Builder mig(String profile) {
      requireNonNull(profile, "profile");
      DeviceRequest instance;
      try {
        instance = DeviceRequest.cardParts(profile, 1, MigGeometry.shareOf(profile));
      } catch (IllegalArgumentException e) {
        throw named(e);
      }
      return deviceClaim(
          DeviceClaim.of(
              deviceClaims.isEmpty() ? "mig" : "mig-" + deviceClaims.size(),
              instance.withSelector(Selector.of(MigGeometry.PROFILE, profile))));
    }

    public Builder namespace(String namespace) {
      this.namespace = requireNonNull(namespace, "namespace");
      return this;
    }

    public Builder namespaceLabels(Map<String, String> ofNamespace) {
      requireNoNulls(ofNamespace, "ofNamespace");
      namespaceLabels = ImmutableMap.copyOf(ofNamespace);
      return this;
    }

    public Builder label(String key, String value) {
      requireNonNull(key, "key");
      requireNonNull(value, "value");
      labels = plus(labels, key, value);
      return this;
    }

    public Builder labels(Map<String, String> added) {
      requireNoNulls(added, "added");
      added.forEach(this::label);
      return this;
    }

    public Builder kind(Kind kind) {
      this.kind = requireNonNull(kind, "kind");
      return this;
    }

    /**
     * Makes it a {@link Kind#FOREIGN} entry that takes no pod slot and is assumed to use no cpu or
     * memory. Bind one to book devices that are taken although no pod has them.
     */
    public Builder placeholder() {
      requests = requests.without(Resource.PODS);
      return kind(Kind.FOREIGN).assumedRequest(Resource.CPU, 0).assumedRequest(Resource.MEMORY, 0);
    }

    public Builder priority(int priority) {
      this.priority = priority;
      return this;
    }

    public Builder nodeSelector(String key, String value) {
      requireNonNull(key, "key");
      requireNonNull(value, "value");
      nodeSelector = plus(nodeSelector, key, value);
      return this;
    }

    /** Adds an alternative to the required node affinity. */
    public Builder nodeAffinity(Selector term) {
      requireNonNull(term, "term");
      nodeAffinity = plus(nodeAffinity, term);
      return this;
    }

    /** Adds a volume that the pod's node must reach. */
    public Builder volumeAffinity(VolumeAffinity volume) {
      requireNonNull(volume, "volume");
      volumeAffinities = plus(volumeAffinities, volume);
      return this;
    }

    /** Prefers the selected nodes, with a weight from 1 to 100. */
    public Builder preferNodes(Selector nodes, int weight) {
      requireNonNull(nodes, "nodes");
      preferences = plus(preferences, NodePreference.of(nodes, weight));
      return this;
    }

    public Builder toleration(Toleration toleration) {
      requireNonNull(toleration, "toleration");
      tolerations = plus(tolerations, toleration);
      return this;
    }

    public Builder hostPort(HostPort port) {
      requireNonNull(port, "port");
      hostPorts = plus(hostPorts, port);
      return this;
    }

    public Builder podAffinity(PodAffinity term) {
      requireNonNull(term, "term");
      podAffinities = plus(podAffinities, term);
      return this;
    }

    public Builder spread(Spread spread) {
      requireNonNull(spread, "spread");
      spreads = plus(spreads, spread);
      return this;
    }

    public Pod build() {
      List<GpuClaim> cards = deviceClaims.isEmpty() ? claims : withThoseOfDevices();
      long shares = 0;
      for (int i = 0; i < cards.size(); i++) {
        shares += (long) cards.get(i).count() * cards.get(i).share();
      }
      return ImmutablePod.of(
          name,
          namespace,
          namespaceLabels,
          labels,
          kind,
          priority,
          cards.isEmpty() ? requests : requests.with(Resource.GPU, shares),
          cards,
          deviceClaims,
          nodeSelector,
          nodeAffinity,
          volumeAffinities,
          preferences,
          tolerations,
          hostPorts,
          podAffinities,
          spreads,
          assumed,
          Optional.empty());
    }

    private List<GpuClaim> withThoseOfDevices() {
      List<GpuClaim> all = new ArrayList<>(claims);
      for (DeviceClaim claim : deviceClaims) {
        claim.requests().forEach(request -> all.addAll(request.leastCards(claim.name())));
      }
      return all;
    }

    /** A list of this builder's own is the only kind that is an {@code ArrayList}. */
    private static <T> List<T> plus(List<T> list, T element) {
      List<T> own = list instanceof ArrayList ? list : new ArrayList<>(list);
      own.add(element);
      return own;
    }

    private static Map<String, String> plus(Map<String, String> map, String key, String value) {
      Map<String, String> own = map.isEmpty() ? new LinkedHashMap<>(4) : map;
      own.put(key, value);
      return own;
    }

    private void replaceClaims(long thousandths) {
      boolean whole = thousandths % Gpu.WHOLE == 0;
      if (thousandths < 0
          || thousandths > Gpu.MAX_PER_NODE * Gpu.WHOLE
          || (!whole && thousandths > Gpu.WHOLE)) {
        throw new IllegalArgumentException(
            "gpu is %s; use a whole number of cards from 0 to %d, or a share below 1"
                .formatted(Resource.GPU.format(thousandths), Gpu.MAX_PER_NODE));
      }
      claims = List.of();
      int amount = (int) thousandths;
      if (amount > 0) {
        gpuClaim(whole ? GpuClaim.whole(amount / Gpu.WHOLE) : GpuClaim.share(amount));
      }
    }

    private IllegalArgumentException named(IllegalArgumentException e) {
      return new IllegalArgumentException("pod \"" + name + "\": " + e.getMessage(), e);
    }
  }
}
