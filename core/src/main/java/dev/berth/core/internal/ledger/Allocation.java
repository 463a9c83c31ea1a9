package dev.berth.core.internal.ledger;

import com.google.common.collect.Iterables;
import dev.berth.core.model.AllocatedDevice;
import dev.berth.core.model.Device;
import dev.berth.core.model.GangInfo;
import dev.berth.core.model.Gpu;
import dev.berth.core.model.GpuClaim;
import dev.berth.core.model.GpuSet;
import dev.berth.core.model.Node;
import dev.berth.core.model.Placement;
import dev.berth.core.model.Pod;
import dev.berth.core.model.Resource;
import dev.berth.core.model.Resources;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** An entry of the ledger. Immutable. */
public final class Allocation implements Placement {
  private final Pod pod;

  /** The node as it was when the cards were priced. */
  private final Node on;

  private final String node;
  private final List<GpuSet> gpusByClaim;
  private final HeldDevices devices;
  private final long gpuCost;
  private final boolean provisional;
  private final State state;
  private final @Nullable Object owner;
  private final @Nullable Object charge;

  /** The node's slot when this was made. While it is right, it saves a lookup by name. */
  final int likelySlot;

  // Copied from the pod, which would be a cache miss by the time it is released.
  final long cpu;
  final long memory;
  final boolean permanent;

  /** Whether cpu, memory and a pod slot are all that it takes and is assumed to take. */
  final boolean simple;

  /** A cache. Threads may race to fill it, since the value is immutable. */
  private @Nullable Resources costByModel;

  @SuppressWarnings("checkstyle:ParameterNumber")
  private Allocation(
      Pod pod,
      Node on,
      String node,
      int likelySlot,
      List<GpuSet> gpusByClaim,
      HeldDevices devices,
      long gpuCost,
      boolean provisional,
      State state,
      @Nullable Object owner,
      @Nullable Object charge) {
    this.pod = pod;
    this.on = on;
    this.node = node;
    this.likelySlot = likelySlot;
    this.gpusByClaim = gpusByClaim;
    this.devices = devices;
    this.gpuCost = gpuCost;
    this.provisional = provisional;
    this.state = state;
    this.owner = owner;
    this.charge = charge;
    cpu = pod.requests().get(Resource.CPU);
    memory = pod.requests().get(Resource.MEMORY);
    permanent = pod.kind().permanent();
    simple =
        pod.gpuClaims().isEmpty()
            && pod.requests().has(Resource.PODS)
            && devices.all().isEmpty()
            && pod.requests().extendedNames().isEmpty()
            && pod.assumedRequest(Resource.CPU) == cpu
            && pod.assumedRequest(Resource.MEMORY) == memory;
  }

  /** Returns a starting pod's allocation on these cards. */
  public static Allocation of(Pod pod, NodeState node, List<GpuSet> gpusByClaim) {
    return of(pod, node, gpusByClaim, HeldDevices.NONE);
  }

  public static Allocation of(
      Pod pod, NodeState node, List<GpuSet> gpusByClaim, HeldDevices devices) {
    long cost = costOf(pod, node, gpusByClaim, devices);
    return new Allocation(
        pod,
        node.node(),
        node.name(),
        node.slot(),
        gpusByClaim,
        devices,
        cost,
        false,
        State.STARTING,
        null,
        null);
  }

  private static long costOf(
      Pod pod, NodeState node, List<GpuSet> gpusByClaim, HeldDevices devices) {
    long cost = pod.requests().get(Resource.GPU);
    if (!devices.occupied().isEmpty()) {
      // The requests hold the least that its devices cost.
      long least = 0;
      for (GpuClaim claim : pod.gpuClaims()) {
        least += claim.deviceRequest().isPresent() ? (long) claim.count() * claim.share() : 0;
      }
      cost += Math.max(0, devices.gpuCost() - least);
    }
    for (int i = 0; i < gpusByClaim.size(); i++) {
      GpuClaim claim = pod.gpuClaims().get(i);
      GpuSet gpus = gpusByClaim.get(i);
      for (int index = gpus.first(); index >= 0 && claim.memory() > 0; index = gpus.next(index)) {
        Gpu gpu = node.gpu(index);
        cost += gpu == null ? 0 : claim.costOn(gpu) - claim.share();
      }
    }
    return cost;
  }

  public String name() {
    return pod.name();
  }

  @Override
  public Pod pod() {
    return pod;
  }

  @Override
  public String node() {
    return node;
  }

  @Override
  public List<GpuSet> gpusByClaim() {
    return gpusByClaim;
  }

  @Override
  public List<AllocatedDevice> devices() {
    return devices.all();
  }

  public HeldDevices held() {
    return devices;
  }

  @Override
  public long gpuCost() {
    return gpuCost;
  }

  @Override
  public boolean provisional() {
    return provisional;
  }

  @Override
  public State state() {
    return state;
  }

  /** What the pod belongs to, such as a gang. An owner's reservations end together. */
  public @Nullable Object owner() {
    return owner;
  }

  /** What a listener needs to book this entry again after an undo, such as quota cells. */
  public @Nullable Object charge() {
    return charge;
  }

  /** Whether the pod is starting or running. */
  public boolean isLive() {
    return state == State.STARTING || state == State.RUNNING;
  }

  public boolean isReserved() {
    return state == State.RESERVED;
  }

  public boolean isTerminating() {
    return state == State.TERMINATING;
  }

  /** What it counts for against a quota: its requests, with card memory as a share of cards. */
  public Resources cost() {
    Resources requests = pod.requests();
    long cards = gpuCost + HeldDevices.shareOf(devices.shared());
    return cards == requests.get(Resource.GPU) ? requests : requests.with(Resource.GPU, cards);
  }

  /** Like {@link #cost}, with its cards also under {@linkplain Resource#gpu their models}. */
  public Resources costByModel() {
    Resources known = costByModel;
    if (known == null) {
      known = withModels(cost());
      costByModel = known;
    }
    return known;
  }

  private Resources withModels(Resources plain) {
    Resources cost = plain;
    for (int i = 0; i < gpusByClaim.size(); i++) {
      GpuClaim claim = pod.gpuClaims().get(i);
      String model = null;
      long amount = 0;
      for (Gpu gpu : on.gpus()) {
        if (gpusByClaim.get(i).contains(gpu.index()) && claim.deviceRequest().isEmpty()) {
          if (model != null && !model.equals(gpu.model())) {
            cost = plus(cost, model, amount);
            amount = 0;
          }
          model = gpu.model();
          amount += claim.costOn(gpu);
        }
      }
      cost = model == null ? cost : plus(cost, model, amount);
    }
    for (Device device : Iterables.concat(devices.occupied(), devices.shared())) {
      for (Gpu gpu : on.gpus()) {
        cost =
            device.gpu().orElse(-1) == gpu.index()
                ? plus(cost, gpu.model(), device.gpuShare())
                : cost;
      }
    }
    return cost;
  }

  private static Resources plus(Resources cost, String model, long amount) {
    Resource name = Resource.gpu(model);
    return cost.with(name, cost.get(name) + amount);
  }

  /** Whether the pod is never evicted. */
  public boolean permanent() {
    return permanent;
  }

  @Override
  public GpuSet gpus() {
    long bits = devices.cards();
    for (int i = 0; i < gpusByClaim.size(); i++) {
      bits |= gpusByClaim.get(i).bits();
    }
    return GpuSet.ofBits(bits);
  }

  public Allocation in(State next) {
    return with(next, owner, charge);
  }

  public Allocation ownedBy(@Nullable Object next) {
    return with(state, next, charge);
  }

  public Allocation chargedTo(@Nullable Object next) {
    return with(state, owner, next);
  }

  /** Returns this allocation with its pod in a gang. */
  public Allocation inGang(GangInfo gang) {
    return givenTo(pod.withGang(gang));
  }

  /** Returns the same room for another pod that asks for the same. */
  public Allocation givenTo(Pod twin) {
    return new Allocation(
        twin,
        on,
        node,
        likelySlot,
        gpusByClaim,
        devices,
        gpuCost,
        provisional,
        state,
        owner,
        charge);
  }

  private Allocation with(State inState, @Nullable Object ownedBy, @Nullable Object chargedTo) {
    return new Allocation(
        pod,
        on,
        node,
        likelySlot,
        gpusByClaim,
        devices,
        gpuCost,
        provisional,
        inState,
        ownedBy,
        chargedTo);
  }

  /**
   * Returns this allocation on other cards and devices, or priced again for the node's present
   * ones.
   */
  public Allocation on(NodeState present, List<GpuSet> given, HeldDevices held, boolean guessed) {
    List<GpuSet> cards = held.withCardsOfRequests(pod, given);
    long cost = costOf(pod, present, cards, held);
    return new Allocation(
        pod, present.node(), node, likelySlot, cards, held, cost, guessed, state, owner, charge);
  }

  /** Returns a starting allocation of the same room for a pod that asks for the same. */
  public Allocation copyFor(Pod twin, NodeState present) {
    return of(twin, present, gpusByClaim, devices);
  }

  /** Compares what users can see, and so neither owner nor charge. */
  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Allocation that
        && node.equals(that.node)
        && state == that.state
        && gpuCost == that.gpuCost
        && provisional == that.provisional
        && gpusByClaim.equals(that.gpusByClaim)
        && devices.equals(that.devices)
        && pod.equals(that.pod);
  }

  @Override
  public int hashCode() {
    return 31 * name().hashCode() + node.hashCode();
  }

  @Override
  public String toString() {
    return "%s %s on %s%s%s"
        .formatted(
            name(),
            state,
            node,
            gpusByClaim.isEmpty() ? "" : " " + gpusByClaim,
            devices().isEmpty() ? "" : " " + devices());
  }
}
