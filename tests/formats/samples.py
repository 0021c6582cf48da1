"""One small study in every format, and the graph that each text means."""

SAMPLES = {
    "dagitty": """dag {
bb="0,0,1,1"
U [latent,pos="0.1,-0.2"]
X [exposure] Y [outcome] Z [adjusted] S [selected]
U -> { X Z }
Z -> X -> Y -> S [pos="0.3,0.4"]
Y <-> Z
}""",
    "dot": """// a study
strict digraph "G" {
  rankdir=LR; node [shape=box];
  U [label="Unobserved", observed="no", pos="1,2"];
  X [exposure=true]; Y [outcome=true]; Z [adjusted=1]; S [selected=yes];
  subgraph cluster_0 { U -> {X, "Z"}; }
  Z -> X -> Y -> S /* a chain */
  Y -> Z [dir=both, style=dashed]
}""",
    "gml": """Creator "igraph"
Version 1
graph
[
  directed 1
  node [ id 0 label "U" observed "no" graphics [ x 1.5 y -2e1 ] ]
  node [ id 1 label "X" exposure 1 ] node [ id 2 label "Y" outcome 1 ]
  node [ id 3 label "Z" adjusted 1 ] node [ id 4 label "S" selected 1 ]
  edge [ source 0 target 1 ] edge [ source 0 target 3 ] edge [ source 3 target 1 weight 0.5 ]
  edge [ source 1 target 2 ] edge [ source 2 target 4 ] edge [ source 2 target 3 bidirected 1 ]
]""",
    "tetrad": """Graph Nodes:
(U);X;Y;Z;[S]

Graph Edges:
1. U --> X
2. U --> Z
3. X <-- Z
4. X --> Y [X --> Y]:0.9000;[no edge]:0.1000;
5. Y --> S
6. Y <-> Z

Graph Attributes:
BIC: -1.5""",
    "causalfusion": """<NODES>
U "Unobserved" latent -10,20
X
Y 30,40
Z
S sb

<EDGES>
U -> X
U -> Z
Z -> X
X -> Y
Y -> S
Y -- Z -0.7

<TASK>
treatment: X
outcome: Y
adjusted: Z""",
    "bnlearn": "[U][X|U:Z][Z|U]\n[Y|X][S|Y]",
    "old-dagitty": """U U @0.1,0.2
X E
Y O
%5A A
S S

U X @0.5,0.5 %5A
%5A X Y
X Y
Y S %5A""",
}
_EDGES = "U -> {X Z}; Z -> X -> Y -> S"
_HIDDEN = f"{_EDGES}; Y <-> Z; U [latent]; S [selected]"
MEANT = dict.fromkeys(SAMPLES, f"{_HIDDEN}; X [exposure]; Y [outcome]; Z [adjusted]") | {
    "tetrad": _HIDDEN,
    "bnlearn": _EDGES,
}
