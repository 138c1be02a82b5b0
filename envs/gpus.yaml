# NVIDIA cards by compute capability. Laptop, Max-Q, memory and board suffixes are dropped before matching,
# since they share the chip's architecture.
35: [Tesla K20, Tesla K40, GeForce GTX 780, GeForce GTX 780 Ti, GeForce GT 710, GeForce GT 730, GeForce 920M]
37: [Tesla K80]
50: [GeForce GTX 750, GeForce GTX 750 Ti, GeForce GTX 850M, GeForce GTX 950M, GeForce GTX 960M, GeForce 840M,
     GeForce 930M, GeForce 930MX, GeForce 940M, GeForce 940MX, GeForce MX110, GeForce MX130, Quadro K620, Quadro K1200,
     Quadro K2200, Quadro M1000M, Quadro M1200, Quadro M2000M, Tesla M10]
52: [GeForce GTX 950, GeForce GTX 960, GeForce GTX 970, GeForce GTX 980, GeForce GTX 980 Ti, GeForce GTX 965M,
     GeForce GTX 970M, GeForce GTX 980M, GeForce GTX TITAN X, Quadro M2000, Quadro M4000, Quadro M5000, Quadro M6000,
     Tesla M4, Tesla M40, Tesla M60]
60: [Tesla P100, Quadro GP100]
61: [GeForce GT 1030, GeForce GTX 1050, GeForce GTX 1050 Ti, GeForce GTX 1060, GeForce GTX 1070, GeForce GTX 1070 Ti,
     GeForce GTX 1080, GeForce GTX 1080 Ti, GeForce MX150, GeForce MX230, GeForce MX250, GeForce MX330, GeForce MX350,
     TITAN X (Pascal), TITAN Xp, Quadro P400, Quadro P520, Quadro P600, Quadro P620, Quadro P1000, Quadro P2000,
     Quadro P2200, Quadro P3200, Quadro P4000, Quadro P5000, Quadro P6000, Tesla P4, Tesla P40]
70: [Tesla V100, Tesla V100S, TITAN V, Quadro GV100]
75: [GeForce GTX 1630, GeForce GTX 1650, GeForce GTX 1650 Ti, GeForce GTX 1650 SUPER, GeForce GTX 1660,
     GeForce GTX 1660 Ti, GeForce GTX 1660 SUPER, GeForce RTX 2060, GeForce RTX 2060 SUPER, GeForce RTX 2070,
     GeForce RTX 2070 SUPER, GeForce RTX 2080, GeForce RTX 2080 SUPER, GeForce RTX 2080 Ti, GeForce MX450,
     GeForce MX550, TITAN RTX, Quadro RTX 3000, Quadro RTX 4000, Quadro RTX 5000, Quadro RTX 6000, Quadro RTX 8000,
     T400, T500, T550, T600, T1000, T1200, Quadro T2000, Tesla T4]
80: [A100, A800, A30]
86: [GeForce RTX 2050, GeForce RTX 3050, GeForce RTX 3050 Ti, GeForce RTX 3060, GeForce RTX 3060 Ti, GeForce RTX 3070,
     GeForce RTX 3070 Ti, GeForce RTX 3080, GeForce RTX 3080 Ti, GeForce RTX 3090, GeForce RTX 3090 Ti, GeForce MX570,
     RTX A400, RTX A500, RTX A1000, RTX A2000, RTX A3000, RTX A4000, RTX A4500, RTX A5000, RTX A5500, RTX A6000,
     A2, A10, A10G, A16, A40]
89: [GeForce RTX 4050, GeForce RTX 4060, GeForce RTX 4060 Ti, GeForce RTX 4070, GeForce RTX 4070 SUPER,
     GeForce RTX 4070 Ti, GeForce RTX 4070 Ti SUPER, GeForce RTX 4080, GeForce RTX 4080 SUPER, GeForce RTX 4090,
     GeForce RTX 4090 D, RTX 500 Ada, RTX 1000 Ada, RTX 2000 Ada, RTX 3000 Ada, RTX 3500 Ada, RTX 4000 Ada,
     RTX 4500 Ada, RTX 5000 Ada, RTX 5880 Ada, RTX 6000 Ada, L4, L20, L40, L40S]
90: [H100, H200, H800, H20]
100: [B100, B200]
103: [B300]
120: [GeForce RTX 5050, GeForce RTX 5060, GeForce RTX 5060 Ti, GeForce RTX 5070, GeForce RTX 5070 Ti, GeForce RTX 5080,
      GeForce RTX 5090, GeForce RTX 5090 D, RTX PRO 500, RTX PRO 1000, RTX PRO 2000, RTX PRO 3000, RTX PRO 4000,
      RTX PRO 4500, RTX PRO 5000, RTX PRO 6000]
