package dev.berth.kubernetes.internal.translate;

import java.util.List;

/** The names of the annotations and labels that Berth reads and writes. */
public final class Keys {
  static final String PREFIX = "berth.dev/";

  public static final String GANG = "berth.dev/gang";
  public static final String MIN_MEMBER = "berth.dev/min-member";
  public static final String QUEUE = "berth.dev/queue";
  public static final String TENANT = "berth.dev/tenant";
  public static final String WITHIN = "berth.dev/within";
  public static final String NEAR = "berth.dev/near";
  public static final String MEMBER_WITHIN = "berth.dev/member-within";
  public static final String MEMBER_NEAR = "berth.dev/member-near";
  public static final String MEMBER_GROUP = "berth.dev/member-group";
  public static final String SEGMENTS = "berth.dev/segments";
  public static final String RANK = "berth.dev/rank";
  public static final String RANK_OFFSET = "berth.dev/rank-offset";
  public static final String USER = "berth.dev/user";
  public static final String EXCLUSIVE = "berth.dev/exclusive";
  public static final String MOVABLE = "berth.dev/movable";
  public static final String ROLE = "berth.dev/role";
  public static final String ROLE_MIN = "berth.dev/role-min";
  public static final String RUNTIME = "berth.dev/runtime";
  public static final String CHECKPOINTED_AT = "berth.dev/checkpointed-at";
  public static final String GPU_SHARE = "berth.dev/gpu-share";

  /** On a pod, an annotation that asks for memory; on a node, a label that gives each card's. */
  public static final String GPU_MEMORY = "berth.dev/gpu-memory";

  /** The annotations that a pod's author may write. */
  public static final List<String> USER_ANNOTATIONS =
      List.of(
          GANG,
          MIN_MEMBER,
          QUEUE,
          USER,
          TENANT,
          WITHIN,
          NEAR,
          MEMBER_WITHIN,
          MEMBER_NEAR,
          MEMBER_GROUP,
          SEGMENTS,
          RANK,
          RANK_OFFSET,
          EXCLUSIVE,
          MOVABLE,
          ROLE,
          ROLE_MIN,
          RUNTIME,
          CHECKPOINTED_AT,
          GPU_SHARE,
          GPU_MEMORY);

  /** A node label that gives its cards' model. */
  public static final String GPU_MODEL = "berth.dev/gpu-model";

  /** Written at binding: the card indices, comma-separated. */
  public static final String GPUS = "berth.dev/gpus";

  /** Written at binding: the placement record. */
  public static final String RECORD = "berth.dev/placement";

  /** Written at binding: the pod's UID, which tells its own record from a copied one. */
  public static final String RECORD_UID = "berth.dev/placement-uid";

  /** Written at binding: how many members of each role its gang had, if an owner gave the size. */
  public static final String GANG_SIZE = "berth.dev/placement-peers";

  /** Written to a pending pod, to make kube-scheduler try it again. */
  public static final String WAKE = "berth.dev/wake";

  /** Written to a Job's pod just before its eviction: Berth has taken its finalizer off. */
  public static final String UNTRACKED = "berth.dev/untracked";

  /** Written to every pod of a gang before the first is evicted, for the next leader to read. */
  public static final String EVICTING = "berth.dev/evicting";

  /** A taint that keeps other schedulers off a node while a preemptor waits for it. */
  public static final String RESERVED = "berth.dev/reserved";

  /** The annotation and label that a Job's controller gives the pods of an indexed Job. */
  public static final String COMPLETION_INDEX = "batch.kubernetes.io/job-completion-index";

  /** The label with a StatefulSet's ordinal. */
  public static final String POD_INDEX = "apps.kubernetes.io/pod-index";

  /** The resource by which a pod opts in to HiveD. No node has any. */
  public static final String HIVED_ENABLE = "hivedscheduler.microsoft.com/pod-scheduling-enable";

  public static final String HIVED_SPEC = "hivedscheduler.microsoft.com/pod-scheduling-spec";
  public static final String HIVED_CARDS = "hivedscheduler.microsoft.com/pod-leaf-cell-isolation";
  public static final String HIVED_OLD_CARDS = "hivedscheduler.microsoft.com/pod-gpu-isolation";
  public static final String HIVED_BIND_INFO = "hivedscheduler.microsoft.com/pod-bind-info";

  public static final String GAS_CARDS = "gas-container-cards";
  public static final String GAS_TIME = "gas-ts";

  private Keys() {}
}
